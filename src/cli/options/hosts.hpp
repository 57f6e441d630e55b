#pragma once

#include "cli/options/draft.hpp"

namespace muster::cli {

enum class HostUse : std::uint8_t {
  launch,      // The job gets a pool of its own.
  pooled_job,  // The pool is there already.
  pool,        // A pool for jobs to come.
};

// Reads the hostfiles, the rankfile and the allocation that the options imply, and fills in the
// pool's hosts, each section's hosts and how they are started. Throws UsageError.
void settle_hosts(Draft& draft, HostUse use);

}  // namespace muster::cli
