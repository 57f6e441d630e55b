#pragma once

#include <span>
#include <string>

#include "plan/place.hpp"

namespace muster::plan {

// Each host's cores with the ranks on them, a line for each rank:
//   host a: 4 slots, ranks 0-1
//     rank 0  [BB/BB][../..]  CPUs 0-1,4-5
// In a large job, hosts that are laid out alike are drawn once.
std::string draw(const Plan& plan, std::span<const Host> hosts);

}  // namespace muster::plan
