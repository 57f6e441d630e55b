#pragma once

#include <span>
#include <string>

// Each command takes the arguments after its name, and returns the exit status or throws Error.
namespace muster::cli {

struct Launch;
using Arguments = std::span<const std::string>;

int run_command(Arguments arguments);
int dry_run(const Launch& launch);
int pool_command(Arguments arguments);
int batch_command(Arguments arguments);
int ps_command(Arguments arguments);
int attach_command(Arguments arguments);
int stacks_command(Arguments arguments);
int signal_command(Arguments arguments);
int names_command(Arguments arguments);
int ping_command(Arguments arguments);
int info_command(Arguments arguments);

// How Muster starts its own processes: `muster --as-agent` and `muster --as-pmix-helper`.
int agent_command(Arguments arguments);
int pmix_helper_command(Arguments arguments);

}  // namespace muster::cli
