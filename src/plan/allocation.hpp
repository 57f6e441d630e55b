#pragma once

#include "base/environment.hpp"
#include "plan/host_files.hpp"
#include "plan/words.hpp"

namespace muster::plan {

// The hosts that a batch scheduler has given to the caller.
struct Allocation {
  std::string_view scheduler;  // "Slurm", "PBS", "LSF" or "Grid Engine".
  HostEntries hosts;           // Each once, with its slots and its max_slots.
};

// Nothing, outside a scheduler's job. Throws UsageError.
std::optional<Allocation> find_allocation(const Environment& environment, const FileReader& read);

}  // namespace muster::plan
