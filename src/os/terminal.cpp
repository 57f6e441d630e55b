#include "os/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace muster::os {

std::optional<WindowSize> window_size(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) < 0) return std::nullopt;
  return WindowSize{size.ws_row, size.ws_col};
}

bool in_background(int fd) {
  const pid_t foreground = ::tcgetpgrp(fd);
  return foreground > 0 && foreground != ::getpgrp();
}

TerminalModes::TerminalModes(int fd) : fd_(fd) {
  termios modes{};
  if (::tcgetattr(fd, &modes) == 0 && !in_background(fd)) modes_ = modes;
}

void TerminalModes::restore() const {
  if (modes_ && !in_background(fd_)) ::tcsetattr(fd_, TCSANOW, &*modes_);
}

std::optional<Pipe> make_terminal_pipe(WindowSize size) {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Fd master(::posix_openpt(flags));
  std::array<char, 64> name{};
  if (!master || ::unlockpt(master.get()) < 0 ||
      ::ptsname_r(master.get(), name.data(), name.size()) != 0) {
    return std::nullopt;
  }
  Fd slave(::open(name.data(), flags));
  termios modes{};
  if (::tcgetattr(slave.get(), &modes) < 0) return std::nullopt;
  ::cfmakeraw(&modes);
  ::tcsetattr(slave.get(), TCSANOW, &modes);
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ::ioctl(slave.get(), TIOCSWINSZ, &window);
  return Pipe{std::move(master), std::move(slave)};
}

}  // namespace muster::os
