#pragma once

#include <string_view>

#include "plan/topology.hpp"

// Cores as users number them: from 0, in the topology's order, among those that are allowed.
namespace muster::plan {

// The CPUs of the numbered objects. Throws UsageError.
IdSet cpus_of(const Topology& topology, Level level, const IdSet& numbers);

// The CPUs that a rankfile's slot names: "0-3,6", "1:0-3" in package 1, "0:*", "0:1,1:0-2".
// `unit` is what the numbers count. Throws UsageError.
IdSet cpus_of_slot(const Topology& topology, Level unit, std::string_view slot);

// The numbers of the objects that hold any of the CPUs.
IdSet numbers_of(const std::vector<IdSet>& objects, const IdSet& cpus);

}  // namespace muster::plan
