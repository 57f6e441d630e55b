#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent/feature.hpp"
#include "agent/tree/pulse.hpp"
#include "core/tree/heartbeat.hpp"

namespace muster::agent {

// An agent's link to its parent. Without it the agent quits, and takes its ranks along.
class Uplink {
 public:
  Uplink(const Context& context, HostId parent, std::unique_ptr<link::Stream> stream);

  // Closes the link first, so that the ranks' deaths are not reported as their own failures.
  void quit();

 private:
  const Context& context_;
  core::Heartbeat heartbeat_;
  Pulse pulse_;
  std::optional<link::Channel> channel_;
  Handle watch_;
  Handle cover_;
};

}  // namespace muster::agent
