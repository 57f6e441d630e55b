#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "plan/request.hpp"

namespace muster::plan {

// Takes these CPUs for the job, all or none, unless another launch has one of them.
using Claim = std::function<bool(const IdSet& cpus)>;

// Gives each seat as many cores as it had, out of those that can be claimed: in its own NUMA node
// if possible, and always inside the object that it was mapped to. Where none is left, it keeps its
// own.
void move_to_free_cores(Seating& seating, const Policy& policy, const Topology& topology,
                        const Claim& claim);

}  // namespace muster::plan
