#include <event2/event.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "os/self.hpp"

namespace muster::cli {
namespace {

struct Command {
  std::string_view name;
  int (*run)(Arguments);
};

int help_command(Arguments topics) {
  std::vector<std::string> words{"--help"};
  words.insert(words.end(), topics.begin(), topics.end());
  return run_command(words);
}

constexpr std::array commands{
    Command{"run", run_command},
    Command{"pool", pool_command},
    Command{"batch", batch_command},
    Command{"ps", ps_command},
    Command{"attach", attach_command},
    Command{"stacks", stacks_command},
    Command{"signal", signal_command},
    Command{"names", names_command},
    Command{"ping", ping_command},
    Command{"info", info_command},
    Command{"help", help_command},
    Command{"--as-agent", agent_command},
    Command{"--as-pmix-helper", pmix_helper_command},
};

int dispatch(std::string_view called_as, Arguments arguments) {
  called_as.remove_prefix(called_as.rfind('/') + 1);
  const bool only_launches = called_as.starts_with("mpirun") || called_as.starts_with("mpiexec") ||
                             called_as.starts_with("prterun");
  for (const Command& command : commands) {
    if (!arguments.empty() && arguments.front() == command.name &&
        (!only_launches || command.name.starts_with("--"))) {
      return command.run(arguments.subspan(1));
    }
  }
  return run_command(arguments);
}

// Otherwise a socket of ours could become a job's stdout. Writing to these still fails.
void fill_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);  // NOLINT(*-cloexec-open)
  }
}

}  // namespace
}  // namespace muster::cli

int main(int argc, char** argv) {
  namespace cli = muster::cli;
  try {
    // Output passes through blocks of some hundred KiB.
    muster::os::reuse_memory(4 << 20);
    cli::fill_closed_streams();
    // A null result says enough, but some faults libevent answers only by exiting.
    event_set_log_callback([](int severity, const char* text) {
      if (severity == EVENT_LOG_ERR)
        cli::complain(std::string("muster: event loop: ") + text + "\n");
    });
    event_set_fatal_callback([](int) { std::_Exit(muster::status::internal); });
    const std::vector<std::string> words(argv, argv + argc);
    return cli::dispatch(words.at(0), cli::Arguments(words).subspan(1));
  } catch (const std::exception& error) {
    cli::complain(std::string("muster: ") + error.what() + "\n");
    const auto* const known = dynamic_cast<const muster::Error*>(&error);
    return known == nullptr ? muster::status::internal : known->status();
  }
}
