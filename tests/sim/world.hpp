#pragma once

#include <map>
#include <memory>

#include "sim/cable.hpp"
#include "sim/scenario.hpp"

namespace muster::sim {

class Agent;

// What all simulated processes share.
struct World {
  const Scenario& scenario;
  Clock clock;
  Story story;
  IdSet cut_off;
  std::multimap<HostId, std::unique_ptr<Agent>> agents;  // A host may be started twice.

  Duration delay() { return scenario.latency + clock.up_to(scenario.jitter); }
  CableEnd::Quality cable(HostId one, HostId other) {
    return {[this] { return delay(); },
            [this, one, other] { return cut_off.contains(one) || cut_off.contains(other); }};
  }
};

}  // namespace muster::sim
