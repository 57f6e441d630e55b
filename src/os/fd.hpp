#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace muster::os {

std::string error_text(int error);
// Throws Error("<what>: <errno's text>").
[[noreturn]] void throw_errno(std::string_view what);

// The result of a system call, unless it is negative.
template <class Number>
Number check(Number result, std::string_view what) {
  if (result < 0) throw_errno(what);
  return result;
}

// An open descriptor. Whoever opens one sets close-on-exec.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { close(); }

  static Fd copy_of(int fd);
  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd reader;
  Fd writer;
};
Pipe make_pipe();
std::pair<Fd, Fd> make_socket_pair();
Fd open_null();

// Gives a pipe room for so many bytes, which saves wake-ups. Only for busy ones, as a user's pipes
// share a budget. Anything else, and a pipe that can't have it, stays as it is.
constexpr int wide_pipe = 256 << 10;
void resize_pipe(int fd, int size = wide_pipe);

// Raises the soft limit on descriptors to the hard one, and returns them as they were.
rlimit raise_descriptor_limit();

// For a daemon: closes every other descriptor, and puts /dev/null in place of the standard three.
Fd keep_only(Fd kept);
// Equal for descriptors of one file, pipe or terminal.
std::pair<std::uint64_t, std::uint64_t> identity(int fd);

// Only for descriptors that are Muster's alone: the flag is shared with every copy.
void set_nonblocking(int fd);

// The bytes read, 0 at the end or on an error, or nothing if there are none yet.
std::optional<std::size_t> read_some(int fd, char* buffer, std::size_t size);
// The bytes written, 0 if there is no room yet, or nothing on an error (in errno).
std::optional<std::size_t> write_some(int fd, std::string_view bytes);
// The bytes that a blocking descriptor took without blocking. None on any error, and none for
// terminals and most files, where the kernel can't promise that.
std::size_t write_if_room(int fd, std::string_view bytes);
// A short write would not block.
bool has_room(int fd);
// Waits for room, even on a descriptor that doesn't block. False on an error (in errno).
bool write_all(int fd, std::string_view bytes);

}  // namespace muster::os
