#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent/feature.hpp"

namespace muster::agent {

class LocalMachine;

// One host's agent: the engines, joined to the system. Host 0's is the head.
class Agent {
 public:
  // Make this before any thread.
  Agent(os::Loop& loop, HostId host, wire::PoolSpec pool, std::string pool_token);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent();

  [[nodiscard]] const Context& context() const;
  LocalMachine& machine();
  // Serves until Context::quit. INT, TERM, HUP and QUIT go to `terminated`; without it, they
  // have this host's jobs ended, and then quit.
  void run(std::function<void(int signal)> terminated = nullptr);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace muster::agent
