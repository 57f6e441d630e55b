#include "cli/commands/commands.hpp"

#include <vector>

#include "os/paths.hpp"
#include "pmix/helper.hpp"

namespace muster::cli {
namespace {

constexpr Command command_table[] = {
    {"run", run_command, "[options] program...", "Launch a job. The word run may be left out."},
    {"pool", pool_command, "start|status|stop", "Keep agents up between jobs."},
    {"batch", batch_command, "FILE", "Run many jobs, one a line, packed onto the slots."},
    {"ps", ps_command, "[JOB]", "List your running jobs, or one job's ranks."},
    {"attach", attach_command, "JOB", "Follow a running job's output."},
    {"stacks", stacks_command, "JOB", "Show where the ranks are, grouped by stack."},
    {"signal", signal_command, "JOB SIGNAL", "Signal every rank."},
    {"names", names_command, "serve|publish|lookup|unpublish|list",
     "Serve and use published names."},
    {"ping", ping_command, "URI", "Reach a pool or a name server."},
    {"info", info_command, "", "Show the transports, the topology and the MPIs found."},
};

}  // namespace

std::span<const Command> commands() { return command_table; }

int dispatch(std::string_view called_as, Arguments arguments) {
  const std::string_view first = arguments.empty() ? "" : std::string_view(arguments.front());
  if (first == "--as-agent") return agent_command(arguments.subspan(1));
  if (first == "--as-pmix-helper") pmix::run_helper(pmix::HelperSetup::parse(arguments.subspan(1)));

  called_as = os::name_of(called_as);
  if (called_as.starts_with("mpirun") || called_as.starts_with("mpiexec") ||
      called_as.starts_with("prterun")) {
    return run_command(arguments);
  }
  for (const Command& command : commands()) {
    if (first == command.name) return command.run(arguments.subspan(1));
  }
  if (first != "help") return run_command(arguments);
  std::vector<std::string> words(arguments.begin(), arguments.end());
  words.front() = "--help";
  return run_command(words);
}

}  // namespace muster::cli
