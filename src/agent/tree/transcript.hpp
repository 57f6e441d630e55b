#pragma once

#include <deque>
#include <functional>
#include <string>

#include "os/fd.hpp"
#include "os/loop.hpp"

namespace muster::agent {

// The last lines that a remote shell or srun has written: what explains a failure.
class Transcript {
 public:
  // True if it has dealt with the line, which is then not kept. It must not destroy the transcript.
  using Filter = std::function<bool(std::string_view line)>;

  Transcript(os::Loop& loop, os::Fd pipe, Filter filter = nullptr);

  // What has come since the last call, on one line. May be empty.
  std::string take();

 private:
  bool read();
  void end_line();

  os::Fd pipe_;
  Filter filter_;
  std::string partial_;
  std::deque<std::string> lines_;
  Handle watch_;
};

}  // namespace muster::agent
