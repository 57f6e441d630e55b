#include "os/fd.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace muster::os {

std::string error_text(int error) { return std::generic_category().message(error); }

void throw_errno(std::string_view what) {
  const std::string cause = error_text(errno);
  throw Error(std::string(what) + ": " + cause);
}

Fd& Fd::operator=(Fd&& other) noexcept {
  const Fd old(std::exchange(fd_, other.release()));
  return *this;
}

Fd Fd::copy_of(int fd) {
  return Fd(check(::fcntl(fd, F_DUPFD_CLOEXEC, 3), "cannot copy a descriptor"));
}

void Fd::close() {
  if (fd_ >= 0) ::close(release());
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd open_null() {
  return Fd(check(::open("/dev/null", O_RDWR | O_CLOEXEC), "cannot open /dev/null"));
}

void resize_pipe(int fd, int size) { ::fcntl(fd, F_SETPIPE_SZ, size); }

rlimit raise_descriptor_limit() {
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit raised{.rlim_cur = before.rlim_max, .rlim_max = before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  return before;
}

Fd keep_only(Fd kept) {
  constexpr int first = 3;
  if (kept.get() != first) check(::dup3(kept.get(), first, O_CLOEXEC), "dup3");
  kept.release();
  ::closefrom(first + 1);
  const Fd null = open_null();
  for (int fd = 0; fd < first; ++fd) ::dup2(null.get(), fd);
  return Fd(first);
}

std::pair<std::uint64_t, std::uint64_t> identity(int fd) {
  struct stat info{};
  ::fstat(fd, &info);
  return {info.st_dev, info.st_ino};
}

void set_nonblocking(int fd) { check(::fcntl(fd, F_SETFL, O_NONBLOCK), "fcntl"); }

std::optional<std::size_t> read_some(int fd, char* buffer, std::size_t size) {
  const auto count = TEMP_FAILURE_RETRY(::read(fd, buffer, size));
  if (count < 0 && errno == EAGAIN) return std::nullopt;
  return count < 0 ? 0 : count;
}

std::optional<std::size_t> write_some(int fd, std::string_view bytes) {
  const auto count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
  if (count < 0 && errno != EAGAIN) return std::nullopt;
  return count < 0 ? 0 : count;
}

std::size_t write_if_room(int fd, std::string_view bytes) {
  const iovec piece{const_cast<char*>(bytes.data()), bytes.size()};  // NOLINT(*-const-cast)
  return std::max<ssize_t>(::pwritev2(fd, &piece, 1, -1, RWF_NOWAIT), 0);
}

bool has_room(int fd) {
  pollfd room{.fd = fd, .events = POLLOUT};
  return ::poll(&room, 1, 0) > 0;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write_some(fd, bytes);
    if (!count) return false;
    bytes.remove_prefix(*count);
    pollfd room{.fd = fd, .events = POLLOUT};
    if (*count == 0) ::poll(&room, 1, -1);
  }
  return true;
}

}  // namespace muster::os
