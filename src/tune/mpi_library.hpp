#pragma once

#include <optional>
#include <string>

#include "base/environment.hpp"
#include "tune/program_file.hpp"

namespace muster::tune {

struct MpiLibrary {
  enum class Family : bool { open_mpi, mpich };  // MPICH stands for all that share its ABI.
  Family family = Family::mpich;
  std::string path;  // With links followed.
  Linkage linkage;
};

// The MPI that a binary would load, itself or through its other libraries.
std::optional<MpiLibrary> find_mpi_library(const std::string& path, const Linkage& linkage,
                                           const Environment& environment,
                                           const std::string& directory);

}  // namespace muster::tune
