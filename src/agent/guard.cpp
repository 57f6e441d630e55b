#include "agent/guard.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "os/processes.hpp"
#include "os/signals.hpp"

namespace muster::agent {
namespace {

[[noreturn]] void become_agent(const std::function<void(os::Fd)>& agent, os::Fd socket) {
  ::setsid();
  int status = 0;
  try {
    agent(std::move(socket));
  } catch (const std::exception& error) {
    os::write_all(STDERR_FILENO, std::string("muster: ") + error.what() + "\n");
    status = status::internal;
  }
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): what threads remain use nothing static.
}

}  // namespace

Guard::Guard(const Folders::Home& home, const std::function<void(os::Fd)>& agent)
    : folders_(home), guards_head_(home.host == 0) {
  auto [ours, theirs] = os::make_socket_pair();
  os::adopt_orphans();
  // The agent takes the first four when it is ready, and has no use for the others.
  const os::SignalMask blocked(
      SIG_BLOCK, {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGPIPE, SIGXFSZ});
  pid_ = os::check(::fork(), "cannot start the agent");
  if (pid_ == 0) {
    ours.close();
    become_agent(agent, std::move(theirs));
  }
  socket_ = std::move(ours);
}

Guard::~Guard() {
  socket_.close();
  wait();
}

int Guard::wait() {
  if (status_ >= 0) return status_;
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  status_ = WIFSIGNALED(status) ? status::signal_base + WTERMSIG(status) : WEXITSTATUS(status);
  // Children in our own session are not the agent's: our caller had them before it ran Muster.
  if (status_ != 0) os::kill_descendants(::getsid(0));
  if (status_ != 0 && guards_head_) folders_.remove_other_agents();
  return status_;
}

}  // namespace muster::agent
