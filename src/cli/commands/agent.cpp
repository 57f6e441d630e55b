#include "agent/agent.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "agent/guard.hpp"
#include "agent/tree/greeting.hpp"
#include "agent/tree/lobby.hpp"
#include "agent/tree/uplink.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "os/self.hpp"
#include "plan/host_list.hpp"

namespace muster::cli {
namespace {

namespace greeting = agent::greeting;

wire::Welcome take_welcome(Arguments arguments) {
  const char* const packed = std::getenv(greeting::welcome_variable);
  if (packed == nullptr || arguments.size() != 1) {
    throw UsageError("--as-agent is only for Muster itself to run");
  }
  if (arguments[0] != greeting::edition()) {
    throw Error(fmt::format("{} is version {}, and the job needs {}", os::executable_path(),
                            greeting::edition(), arguments[0]));
  }
  wire::Welcome welcome = greeting::unpack(packed);
  ::unsetenv(greeting::welcome_variable);
  if (!welcome.host_list.empty()) {
    const auto names = plan::expand_hosts(welcome.host_list);
    const char* const node = std::getenv("SLURMD_NODENAME");
    const auto own = std::ranges::find(names, node == nullptr ? os::host_name() : node);
    if (own == names.end()) throw Error("Slurm knows this host by a name that the job doesn't");
    welcome.host += own - names.begin();
  }
  return welcome;
}

// Nothing that the agent starts, or loads, can then write into the link.
std::unique_ptr<link::Stream> take_stdio() {
  auto stream = link::pipe_stream(os::Fd::copy_of(STDIN_FILENO), os::Fd::copy_of(STDOUT_FILENO));
  const os::Fd nothing = os::open_null();
  ::dup2(nothing.get(), STDIN_FILENO);
  ::dup2(nothing.get(), STDOUT_FILENO);
  return stream;
}

void serve_parent(wire::Welcome welcome, const os::Fd& guard) {
  os::Loop loop;
  agent::Agent agent(loop, welcome.host, {.start = welcome.start}, welcome.pool_token);
  auto stream = welcome.contact.empty() ? take_stdio() : agent::call_parent(loop, welcome);
  agent::Uplink uplink(agent.context(), welcome.parent, std::move(stream));
  Handle orphaned;
  orphaned = loop.when_readable(guard.get(), [&] {
    orphaned.reset();
    uplink.quit();
  });
  agent.run();
}

// An agent that someone has stopped would keep its ranks for ever once its parent had given it up.
int stand_guard(agent::Guard& guard) {
  const os::Fd socket = guard.take_socket();
  std::array<pollfd, 2> hang_ups{{{STDIN_FILENO, POLLRDHUP}, {socket.get(), POLLRDHUP}}};
  ::poll(hang_ups.data(), hang_ups.size(), -1);
  // Not blindly: SIGCONT would cancel a tracer's request to stop it.
  siginfo_t stop{};
  ::waitid(P_PID, guard.agent_pid(), &stop, WSTOPPED | WNOHANG);
  if (stop.si_pid != 0) ::kill(stop.si_pid, SIGCONT);
  return guard.wait();
}

}  // namespace

int agent_command(Arguments arguments) {
  const wire::Welcome welcome = take_welcome(arguments);
  os::write_all(STDOUT_FILENO, greeting::agent_runs);
  agent::Guard guard({welcome.pool_token, welcome.host, welcome.start.temporary_folder},
                     [&](const os::Fd& socket) { serve_parent(welcome, socket); });
  const int code = stand_guard(guard);
  // The parent reports what it finds on stderr.
  if (code > status::signal_base) {
    os::write_all(STDERR_FILENO,
                  "its agent " + describe_exit(0, code - status::signal_base) + "\n");
  }
  return code;
}

}  // namespace muster::cli
