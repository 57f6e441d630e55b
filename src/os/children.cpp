#include "os/children.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/processes.hpp"
#include "os/spawner.hpp"

namespace muster::os {
namespace {

Exit exit_of(int status, const rusage& usage) {
  const auto time = [](timeval value) {
    return std::chrono::seconds(value.tv_sec) + Duration(value.tv_usec);
  };
  return {.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .cpu = time(usage.ru_utime) + time(usage.ru_stime),
          .peak_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

struct ExitListener : Activity {
  std::shared_ptr<std::function<void()>> callback;
};

}  // namespace

Child::Child(Children& children, pid_t pid) : children_(children), pid_(pid) {
  children_.started_[pid] = this;
}

Child::~Child() {
  if (!running_) return;
  signal(SIGKILL);
  children_.started_[pid_] = nullptr;
}

void Child::signal(int signal) const {
  // It may have left its group.
  if (running_) ::kill(::getpgid(pid_) == pid_ ? -pid_ : pid_, signal);
}

Children::Children(Loop& loop)
    : signals_(loop.on_signals({SIGCHLD}, [this](int) { reap(); })),
      spawner_(std::make_unique<Spawner>()) {
  adopt_orphans();
}

Children::~Children() = default;

std::vector<Children::Started> Children::start_all(std::span<const Command> commands) {
  std::vector<Started> all;
  for (const Spawned& spawned : spawner_->run(commands)) {
    if (spawned.error != 0 && spawned.pid > 0) ::waitpid(spawned.pid, nullptr, 0);
    all.push_back(
        {spawned.error == 0 ? std::make_unique<Child>(*this, spawned.pid) : nullptr, spawned});
  }
  return all;
}

std::unique_ptr<Child> Children::start(const Command& command) {
  Started started = std::move(start_all({&command, 1}).front());
  errno = started.spawned.error;
  if (!started.child) throw_errno("cannot start " + command.path);
  return std::move(started.child);
}

std::vector<pid_t> Children::strays() const {
  siginfo_t info{};
  if (::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) < 0) return {};
  std::vector<pid_t> pids = own_children();
  std::erase_if(pids, [this](pid_t pid) { return started_.contains(pid); });
  return pids;
}

Handle Children::after_exits(std::function<void()> callback) {
  auto listener = std::make_unique<ExitListener>();
  listener->callback = std::make_shared<std::function<void()>>(std::move(callback));
  listeners_.emplace_back(listener->callback);
  return listener;
}

void Children::reap() {
  int status = 0;
  rusage usage{};
  for (pid_t pid = 0; (pid = ::wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    if (traced_) traced_(pid, status);
    if (WIFSTOPPED(status)) continue;
    const auto entry = started_.extract(pid);
    if (!entry || entry.mapped() == nullptr) continue;
    entry.mapped()->running_ = false;
    if (const auto exited = std::move(entry.mapped()->exited_)) exited(exit_of(status, usage));
  }
  std::erase_if(listeners_, [](const auto& listener) { return listener.expired(); });
  for (const auto& listener : std::vector(listeners_)) {
    if (const auto callback = listener.lock()) (*callback)();
  }
}

}  // namespace muster::os
