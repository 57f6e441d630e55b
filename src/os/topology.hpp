#pragma once

#include <string>

#include "base/environment.hpp"
#include "plan/topology.hpp"

namespace muster::os {

// The CPUs, and the GPUs visible in `environment`, that this process is allowed.
plan::Topology discover_topology(plan::Detail detail, const Environment& environment);

// The same for a machine that is stored as hwloc XML. Throws UsageError.
plan::Topology load_topology(const std::string& path, const Environment& environment);

// This whole host as hwloc XML, with I/O devices, for MPIs that would each discover it otherwise.
// Reading the PCI bus takes milliseconds a device in a virtual machine, so it can be left out.
std::string topology_xml(bool with_pci_bus);

}  // namespace muster::os
