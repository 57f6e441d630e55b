#pragma once

#include <cstdint>
#include <string>

#include "base/id_set.hpp"

namespace muster::os {

// The CPUs that this process may run on: its affinity, which the kernel keeps inside its cpuset.
IdSet allowed_cpus();

// The tightest CPU quota of this process's control groups, in CPUs, rounded up; 0 if there is none.
// `root` stands for "/".
std::uint32_t cpu_quota(const std::string& root = "");

}  // namespace muster::os
