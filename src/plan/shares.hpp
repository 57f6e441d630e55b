#pragma once

#include <vector>

#include "plan/topology.hpp"

namespace muster::plan {

// Cuts a topology into `count` equal, separate shares of whole cores, along the lines of its
// packages, NUMA nodes and caches; into hardware threads, if there are too few cores. Cores that
// don't divide evenly stay idle. There must be at least `count` CPUs.
std::vector<IdSet> equal_shares(const Topology& topology, std::size_t count);

}  // namespace muster::plan
