#pragma once

#include <string>
#include <utility>
#include <vector>

#include "plan/request.hpp"
#include "plan/words.hpp"

// The info keys of MPI_Comm_spawn.
namespace muster::plan {

using Info = std::vector<std::pair<std::string, std::string>>;

// Applies one program's keys to that program, and to the policy and the added hosts that the whole
// spawn shares. Known keys, in any case and with - or _:
//   wdir, path, env (lines of NAME=VALUE), host, hosts, hostfile, machinefile, add-host,
//   add-hostfile, map_by, mapping, ppr, npernode, pernode, rank_by, bind_to, ompi_param.
// Others are ignored, as MPI demands. Throws UsageError, which names the key.
void apply_spawn_info(const Info& info, const FileReader& read, App& app,
                      std::optional<Policy>& policy, std::vector<HostEntry>& added_hosts);

}  // namespace muster::plan
