#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"
#include "plan/topology.hpp"

// The variables by which CUDA, ROCm and Level Zero are told which GPUs to use.
namespace muster::plan {

// Fills in the topology's GPUs: those of `installed` that the variables leave visible. `installed`
// is in bus order, with a UUID or nothing as each id.
void find_visible_gpus(Topology& topology, const std::vector<Gpu>& installed,
                       const Environment& environment);

// The variables that show a rank these of the topology's GPUs and no others.
Environment gpu_environment(const Topology& topology, const IdSet& gpus);

}  // namespace muster::plan
