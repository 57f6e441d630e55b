#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"
#include "tune/mpi_library.hpp"

namespace muster::tune {

// A section of a job, as it is about to start.
struct Invocation {
  const std::string& program;  // The file that argv[0] stands for.
  const std::vector<std::string>& argv;
  const std::string& directory;
  const Environment& environment;
};

// What can be told of the MPI that a command will run, without running it.
struct Survey {
  std::vector<MpiLibrary> libraries;
  bool uses_hwloc = false;  // Apart from its MPI.
  std::string doubt;        // A word of a script after which anything may be configured.
};

// Looks at the program. If that has no MPI, looks at the programs that its arguments and scripts
// name, and at a Python's mpi4py. The work is bounded, whatever the command.
Survey survey(const Invocation& invocation);

}  // namespace muster::tune
