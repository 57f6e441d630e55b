#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "os/fd.hpp"

// What the kernel says of the other end of a loopback TCP connection.
namespace muster::agent {

struct PeerSocket {
  uid_t user = 0;
  ino_t inode = 0;
};

// Nothing if it has been closed.
std::optional<PeerSocket> peer_socket(const os::Fd& connection);
// The process that has the socket open, or 0. It is quick if that is `likely`, or began soon after.
pid_t holder_of(const PeerSocket& socket, pid_t likely);
// The process's libpmix, after the libraries that it needs. None if it has none that we can load.
std::vector<std::string> pmix_libraries_of(pid_t pid);

}  // namespace muster::agent
