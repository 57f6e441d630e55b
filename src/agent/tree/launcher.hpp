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
  // Throws Error if none of them can be started.
  virtual void start(const Targets& targets, wire::Welcome welcome) = 0;
  virtual void drop(HostId host) = 0;
  // Some process of this launcher's is still worth waiting for.
  [[nodiscard]] virtual bool busy() const = 0;
};

// One remote shell for each host; or, for the fork starter, one process here.
std::unique_ptr<Launcher> make_shell_launcher(const Context& context, Launcher::Events events);
// One srun for all.
std::unique_ptr<Launcher> make_slurm_launcher(const Context& context, Launcher::Events events);

}  // namespace muster::agent
