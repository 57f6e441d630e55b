#include "agent/tuning/topology_file.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "os/files.hpp"
#include "os/topology.hpp"

namespace muster::agent {

std::string make_topology_file(Folders& folders) {
  std::string path = folders.make(Folders::In::temporary) + "/topology.xml";
  if (::access(path.c_str(), F_OK) == 0) return path;
  try {
    os::write_private_file(path, os::topology_xml());
  } catch (const Error&) {
    ::unlink(path.c_str());  // Half a file would pass for a whole one next time.
    throw;
  }
  return path;
}

}  // namespace muster::agent
