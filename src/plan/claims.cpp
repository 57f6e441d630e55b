#include "plan/claims.hpp"

#include <algorithm>

#include "plan/cores.hpp"
#include "plan/seating.hpp"

namespace muster::plan {

void move_to_free_cores(Seating& seating, const Policy& policy, const Topology& topology,
                        const Claim& claim) {
  const bool stated = policy.binding.to == Binding::To::object;
  const std::vector<IdSet> units = topology.parts(stated ? policy.binding.level : policy.unit());
  const auto around = [&](Level level, const IdSet& cpus) {
    return cpus_of(topology, level, numbers_of(topology.parts(level), cpus));
  };
  Level bound = policy.mapping.level > Level::core ? policy.mapping.level : Level::node;
  if (policy.gpus_per_rank > 0) bound = std::min(bound, Level::package);

  std::vector<bool> tried(units.size());
  std::vector<IdSet> claimed(seating.seats.size());
  std::vector<std::size_t> missing;
  for (const Seat& seat : seating.seats) missing.push_back(numbers_of(units, seat.cpus).size());
  // Near ones for all, before anyone takes a far one.
  for (const Level level : {std::min(bound, Level::numa), bound}) {
    for (std::size_t rank = 0; rank < claimed.size(); ++rank) {
      if (missing[rank] == 0) continue;
      for (const auto unit : numbers_of(units, around(level, seating.seats[rank].cpus))) {
        if (missing[rank] == 0 || tried[unit]) continue;
        tried[unit] = true;
        if (!claim(units[unit])) continue;
        claimed[rank].insert(units[unit]);
        --missing[rank];
      }
    }
  }

  // The rest share with other launches, but not with each other.
  IdSet used;
  for (const IdSet& cpus : claimed) used.insert(cpus);
  for (std::size_t rank = 0; rank < claimed.size(); ++rank) {
    Seat& seat = seating.seats[rank];
    for (const IdSet& scope : {seat.cpus, around(bound, seat.cpus), topology.cpus}) {
      for (const auto unit : numbers_of(units, scope - used)) {
        if (missing[rank] == 0) break;
        claimed[rank].insert(units[unit]);
        used.insert(units[unit]);
        --missing[rank];
      }
    }
    seat.cpus = claimed[rank];
    bind_memory(seat, topology, policy.memory);
  }
}

}  // namespace muster::plan
