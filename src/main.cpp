#include <event2/event.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "os/self.hpp"

namespace muster::cli {
namespace {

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
