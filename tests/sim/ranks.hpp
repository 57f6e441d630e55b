#pragma once

#include "core/crew/crew.hpp"
#include "sim/world.hpp"

namespace muster::sim {

// Runs the scenario's ranks.
class Machine final : public core::Machine {
 public:
  Machine(World& world, core::Messenger& messenger) : world_(world), messenger_(messenger) {}

  std::unique_ptr<core::Ranks> start(wire::Launch launch, core::Crew& crew) override;
  [[nodiscard]] std::size_t unanswered() const { return unanswered_; }

 private:
  class Ranks;

  World& world_;
  core::Messenger& messenger_;
  std::size_t unanswered_ = 0;
};

}  // namespace muster::sim
