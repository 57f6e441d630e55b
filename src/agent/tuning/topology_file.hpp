#pragma once

#include <string>

#include "agent/folders.hpp"

namespace muster::agent {

// The path of this host's topology as hwloc XML. The first call writes it. Throws Error.
std::string make_topology_file(Folders& folders);

}  // namespace muster::agent
