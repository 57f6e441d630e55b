#pragma once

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
// Like a pipe, but the writer sees a terminal. Bytes pass unchanged. Nothing if none is left.
std::optional<Pipe> make_terminal_pipe(WindowSize size);

}  // namespace muster::os
