#pragma once

#include "agent/feature.hpp"

namespace muster::agent {

// What PMIx clients, and Open MPI, need in their environment to join the job at `uri`. libpmix
// would set some of it, but isn't loaded unless a rank connects.
void add_pmix_variables(const LocalJob& job, std::uint32_t app, const std::string& host_name,
                        const std::string& uri, const Folders& folders, Environment& environment);

}  // namespace muster::agent
