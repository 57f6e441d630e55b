#pragma once

#include <termios.h>

#include <cstdint>
#include <optional>

#include "os/fd.hpp"

namespace muster::os {

struct WindowSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
};

// Nothing if it is not a terminal.
std::optional<WindowSize> window_size(int fd);
// Whether reading this would take input that is meant for another job of the shell.
bool in_background(int fd);

// A terminal's settings as they were, for a program that died before it could put them back.
class TerminalModes {
 public:
  explicit TerminalModes(int fd);
  void restore() const;

 private:
  int fd_;
  std::optional<termios> modes_;
};

// Like a pipe, but the writer sees a terminal. Bytes pass unchanged. Nothing if none is left.
std::optional<Pipe> make_terminal_pipe(WindowSize size);

}  // namespace muster::os
