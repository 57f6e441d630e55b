#pragma once

#include <functional>
#include <map>

#include "base/scheduler.hpp"
#include "core/messaging/router.hpp"

namespace muster::core {

// Tells neighbours that this agent lives, and notices those that have gone silent.
//
// Silence is counted in this agent's own beats, not by the clock, so time that it spends stopped or
// starved is held against nobody. Any byte counts as a sign of life, even of a half-sent frame.
class Heartbeat {
 public:
  static constexpr int beats_per_timeout = 8;

  struct Neighbour {
    Name name;
    Link* link = nullptr;
    std::function<std::uint64_t()> bytes_received;
    std::function<void(const std::string& cause)> silent;  // Once. May drop the handle.
  };

  // With no timeout, nothing is sent and nobody is given up.
  Heartbeat(Scheduler& scheduler, Duration timeout) : scheduler_(scheduler), timeout_(timeout) {}

  // Drop the handle before the link, and before this.
  [[nodiscard]] Handle watch(Neighbour neighbour);
  static wire::Frame beat(Name to);

 private:
  struct Watch;

  void tick();

  Scheduler& scheduler_;
  Duration timeout_;
  std::map<std::uint64_t, Watch*> watches_;
  std::uint64_t last_id_ = 0;
  Handle timer_;
};

}  // namespace muster::core
