// Linked into the program of the jitter preset. Some races need one process to fall behind the
// others, which an idle machine allows once in thousands of runs. Here any may, at any step.
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

namespace {

// One process in four is slow, for its whole life. A few pauses are far longer than the rest.
void dawdle() {
  const int saved = errno;
  const bool slow = (static_cast<std::uint32_t>(::getpid()) * 2654435761U) >> 30 == 0;
  if (::arc4random_uniform(slow ? 2 : 12) == 0) {
    ::usleep(::arc4random_uniform(::arc4random_uniform(12) == 0 ? 80'000 : 2'000));
  }
  errno = saved;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc uses reserved names.
extern "C" int epoll_wait(int set, epoll_event* events, int most, int timeout) {
  dawdle();
  const int count = ::epoll_pwait(set, events, most, timeout, nullptr);
  dawdle();
  return count;
}

extern "C" pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  dawdle();
  return static_cast<pid_t>(::syscall(SYS_wait4, pid, status, options, usage));
}

extern "C" ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  dawdle();
  return ::sendto(socket, bytes, size, flags, nullptr, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
