#pragma once

#include <muster/muster.hpp>
#include <string>

#include "base/id_set.hpp"

namespace muster::client {

// The smallest part of this host that holds all these CPUs. It reads the few files that it needs
// under `system`, since hwloc would be one more library in the caller's process.
Locality enclosing_part(const IdSet& cpus, const std::string& system = "/sys/devices/system");

}  // namespace muster::client
