#include "plan/claims.hpp"

#include <algorithm>

#include "plan/cores.hpp"
#include "plan/seating.hpp"

namespace muster::plan {

void move_to_free_cores(Seating& seating, const Policy& policy, const Topology& topology,
                        const Claim& claim) {
  const bool stated = policy.binding.to == Binding::To::object;
  const std::vector<IdSet> units = topology.parts(stated ? policy.binding.level : policy.unit());
  Level bound = policy.mapping.level > Level::core ? policy.mapping.level : Level::node;
  if (policy.gpus_per_rank > 0) bound = std::min(bound, Level::package);

  std::vector<IdSet> given(seating.seats.size());  // The numbers of each seat's new units.
  IdSet used;
  // Each seat that lacks units takes those that `accept` allows, in its object of that level.
  const auto hand_out = [&](Level level, const auto& accept) {
    const std::vector<IdSet> objects = topology.parts(level);
    for (std::size_t rank = 0; rank < given.size(); ++rank) {
      const IdSet& planned = seating.seats[rank].cpus;
      const std::size_t wanted = numbers_of(units, planned).size();
      const IdSet near = cpus_of(topology, level, numbers_of(objects, planned));
      for (const auto unit : numbers_of(units, near) - used) {
        if (given[rank].size() == wanted || !accept(unit)) continue;
        given[rank].insert(unit);
        used.insert(unit);
      }
    }
  };
  std::vector<bool> refused(units.size());
  const auto claim_once = [&](std::size_t unit) {
    refused[unit] = refused[unit] || !claim(units[unit]);
    return !refused[unit];
  };
  // Near ones for all, before anyone takes a far one.
  for (const Level level : {std::min(bound, Level::numa), bound}) hand_out(level, claim_once);
  // The rest share with other launches, but not with each other.
  for (const Level level : {Level::hwthread, bound, Level::node}) {
    hand_out(level, [](std::size_t /*unit*/) { return true; });
  }

  for (std::size_t rank = 0; rank < given.size(); ++rank) {
    Seat& seat = seating.seats[rank];
    seat.cpus = {};
    for (const auto unit : given[rank]) seat.cpus.insert(units[unit]);
    bind_memory(seat, topology, policy.memory);
  }
}

}  // namespace muster::plan
