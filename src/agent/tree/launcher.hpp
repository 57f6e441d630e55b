#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "agent/feature.hpp"
#include "core/tree/tree.hpp"
#include "link/stream.hpp"

namespace muster::agent {

// One way to get agents running on other hosts.
class Launcher {
 public:
  using Targets = std::vector<core::Starter::Target>;
  // Never called from inside a method. They may drop the host.
  struct Events {
    // Only for an agent that was given no contact to call.
    std::function<void(HostId, std::unique_ptr<link::Stream>)> connected;
    // Its agent has exited, or will never run.
    std::function<void(HostId, const std::string& cause, core::Tree::Retry)> ended;
  };

  virtual ~Launcher() = default;
  // As in core::Starter.
  virtual void expect(const wire::Grow& /*hosts*/, const wire::Welcome& /*welcome*/) {}
  // Throws Error if none of them can be started.
  virtual void start(const Targets& targets, wire::Welcome welcome) = 0;
  virtual void drop(HostId host) = 0;
  // The same as the agent closes, for a host that is not up yet. It may keep the launcher busy.
  virtual void withdraw(HostId host) { drop(host); }
  // No more agents are wanted.
  virtual void close() {}
  // Some process of this launcher's is still worth waiting for.
  [[nodiscard]] virtual bool busy() const = 0;
};

// One remote shell for each host; or, for the fork starter, one process here.
std::unique_ptr<Launcher> make_shell_launcher(const Context& context, Launcher::Events events);
// The head's: one srun for all. Each agent calls the head, and stays or is sent on to its parent.
std::unique_ptr<Launcher> make_slurm_launcher(const Context& context, Launcher::Events events);
// An inner agent's, under Slurm: has the head send its children on.
std::unique_ptr<Launcher> make_summoner(const Context& context, Launcher::Events events);

}  // namespace muster::agent
