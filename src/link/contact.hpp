#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/tcp.hpp"

namespace muster::link {

// The ways to reach a listener. As a URI: muster://KEY@10.0.0.1:4000,[fd00::1]:4000/SOCKET, or
// muster:///SOCKET with no TCP. Whoever has the key is let in, so a URI is a secret.
struct Contact {
  std::string key;
  std::vector<os::Endpoint> endpoints;
  std::string socket;  // A name for os::connect_local, or empty.

  // Space around the URI is ignored. Throws UsageError, whose text doesn't show the key.
  static Contact parse(std::string_view uri);
  [[nodiscard]] std::string uri() const;
  // The URI less its key, for messages.
  [[nodiscard]] std::string description() const;
  bool operator==(const Contact&) const = default;
};

}  // namespace muster::link
