#pragma once

#include "link/contact.hpp"
#include "link/tls.hpp"
#include "link/transport.hpp"

namespace muster::link {

// Reaches a Listener over the allowed transport of the highest priority that works. `done` is
// called once, never inside this call, and may drop the handle; dropping it earlier cancels.
// A failure is `denied` (wrong key), `timeout` or `unreachable`, and says what each way ran into.
[[nodiscard]] Handle connect(os::Loop& loop, Contact contact, const Transports& transports,
                             Duration limit, Connected done);

}  // namespace muster::link
