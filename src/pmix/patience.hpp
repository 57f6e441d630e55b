#pragma once

#include "pmix/server.hpp"

namespace muster::pmix {

// Finds out whether whoever is to publish a name still can.
using Hope = std::function<void(std::function<void(bool)>)>;

// A lookup that waits, and fails as `unreachable` if hope is lost first. No event tells of the end
// of another launch, so it asks once a second.
void look_up_while(Server& server, const wire::Lookup& lookup, Hope hope,
                   std::function<void(Result<wire::Lookup::Reply>)> done);

}  // namespace muster::pmix
