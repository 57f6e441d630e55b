#pragma once

#include <span>
#include <string>
#include <string_view>

// Each command takes the arguments after its name, and returns the exit status or throws Error.
namespace muster::cli {

struct Launch;
using Arguments = std::span<const std::string>;

struct Command {
  std::string_view name;
  int (*run)(Arguments);
  std::string_view operands;
  std::string_view help;
};
std::span<const Command> commands();

// Runs the command that the arguments name. Called as mpirun or mpiexec, that is always a launch.
int dispatch(std::string_view called_as, Arguments arguments);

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

// `muster --as-agent`, which Muster itself runs on other hosts.
int agent_command(Arguments arguments);

}  // namespace muster::cli
