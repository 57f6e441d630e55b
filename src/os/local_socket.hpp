#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/loop.hpp"

// Unix sockets between one user's processes. Their names are abstract, so they leave no file and
// die with their owner; both ends ask the kernel who the other is.
namespace muster::os {

// Nothing if the user already has a socket of that name.
Fd listen_local(const std::string& name);
// Nothing if the user has no socket of that name.
Fd connect_local(const std::string& name);
// Hands over each connection that the same user makes, and drops the others.
[[nodiscard]] Handle accept_local(Loop& loop, Fd listener, std::function<void(Fd)> accepted);
// The rest of the names that start with `prefix`.
std::vector<std::string> list_local(const std::string& prefix);

// Hands over each connection to any listening socket. Out of descriptors, it tries again later.
[[nodiscard]] Handle accept_all(Loop& loop, Fd listener, std::function<void(Fd)> accepted);

}  // namespace muster::os
