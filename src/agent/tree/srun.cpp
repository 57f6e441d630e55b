#include "agent/tree/srun.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/tree/greeting.hpp"
#include "os/self.hpp"

namespace muster::agent {
namespace {

// Each task. It ends with one line that names its node, for srun says nothing until all have ended.
// It outlasts signals, or Slurm would kill the agent before that had cleaned up.
constexpr const char* task_script = R"(trap : HUP INT TERM
words="it has no Muster at $1, nor on its PATH"
for m in "$1" muster; do
  command -v "$m" >/dev/null || continue
  words=$("$m" --as-agent "$2" 2>&1 >/dev/null); break
done
set -f; echo "$0$SLURMD_NODENAME" $words)";

// srun takes these for options. They describe the user's tasks, not one agent for each node.
Environment srun_environment() {
  constexpr std::array<std::string_view, 14> shaping{
      "SLURM_CPUS_PER_",  "SRUN_CPUS_PER_",  "SLURM_NTASKS",       "SLURM_NPROCS",
      "SLURM_CPU_BIND",   "SLURM_MEM_BIND",  "SLURM_GPU_BIND",     "SLURM_GPUS_PER_TASK",
      "SLURM_TRES_PER_T", "SLURM_TRES_BIND", "SLURM_DISTRIBUTION", "SLURM_HOSTFILE",
      "SLURM_LABELIO",    "SLURM_EXACT"};
  Environment environment = os::current_environment();
  std::erase_if(environment, [&](const auto& entry) {
    return std::ranges::any_of(shaping,
                               [&](auto prefix) { return entry.first.starts_with(prefix); });
  });
  // As variables, which a Slurm that is too old for the options passes over.
  environment["SLURM_OVERLAP"] = environment["SLURM_WHOLE"] = "1";
  return environment;
}

}  // namespace

os::Command srun(const wire::Welcome& welcome, std::size_t count) {
  // If srun alone is killed, its helper kills the agents before they can clean up. So that is left
  // to the guard, which kills both at once.
  os::Command command{.environment = srun_environment(), .dies_with_parent = false};
  command.path = os::find_program("srun", command.environment, "");
  command.environment[greeting::welcome_variable] = greeting::pack(welcome);
  command.argv = {"srun",
                  fmt::format("--nodes={}", count),
                  fmt::format("--ntasks={}", count),
                  "--ntasks-per-node=1",
                  "--nodelist=" + welcome.host_list,
                  "--job-name=muster",
                  "--mpi=none",
                  "--cpu-bind=none",
                  "--export=ALL",
                  "--input=none",
                  "--output=all",
                  "--chdir=/",
                  "--no-kill",
                  "--kill-on-bad-exit=0",
                  "--wait=0"};
  const auto& extra = welcome.start.srun_arguments;
  command.argv.insert(command.argv.end(), extra.begin(), extra.end());
  command.argv.insert(command.argv.end(), {"/bin/sh", "-c", task_script, std::string(end_mark),
                                           welcome.start.agent_path, greeting::edition()});
  return command;
}

}  // namespace muster::agent
