#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "agent/folders.hpp"
#include "os/fd.hpp"

namespace muster::agent {

// The process above an agent. Each of the two cleans up if the other is killed.
class Guard {
 public:
  // Forks, so make this before any loop or thread. The child, in a session of its own, runs
  // `agent` and exits. Its end of the socket reads as closed once this process is gone.
  Guard(const Folders::Home& home, const std::function<void(os::Fd)>& agent);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  os::Fd take_socket() { return std::move(socket_); }
  [[nodiscard]] pid_t agent_pid() const { return pid_; }
  // Waits for the agent to exit, and removes what it left if it didn't exit well. Returns its
  // status as a shell would give it.
  int wait();

 private:
  Folders folders_;
  bool guards_head_;
  os::Fd socket_;
  pid_t pid_ = -1;
  int status_ = -1;
};

}  // namespace muster::agent
