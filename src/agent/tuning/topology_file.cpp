#include "agent/tuning/topology_file.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "os/files.hpp"
#include "os/topology.hpp"
#include "tune/devices.hpp"

namespace muster::agent {

std::string make_topology_file(Folders& folders) {
  std::string path = folders.make(Folders::In::temporary) + "/topology.xml";
  if (::access(path.c_str(), F_OK) == 0) return path;
  // An MPI searches the PCI bus only for these.
  const tune::Devices devices = tune::find_devices();
  try {
    os::write_private_file(path, os::topology_xml(!devices.fabric.empty() || !devices.gpu.empty()));
  } catch (const Error&) {
    ::unlink(path.c_str());  // Half a file would pass for a whole one next time.
    throw;
  }
  return path;
}

}  // namespace muster::agent
