#pragma once

#include <memory>

#include "base/ids.hpp"
#include "os/fd.hpp"
#include "os/worker.hpp"

namespace muster::agent {

// A caller's stdout or stderr. Other processes share it, so it stays blocking.
class CallerStream {
 public:
  // Streams that lead to one place must share a worker, so that their lines don't mix.
  CallerStream(os::Loop& loop, os::Fd fd, std::shared_ptr<os::Worker> worker);
  CallerStream(const CallerStream&) = delete;
  CallerStream& operator=(const CallerStream&) = delete;
  ~CallerStream();

  // Never blocks. `done` is called later.
  void write(Bytes bytes, os::Worker::Done done);

 private:
  os::Loop& loop_;
  std::shared_ptr<os::Fd> fd_;
  std::shared_ptr<os::Worker> worker_;
  std::uint64_t written_ = 0;
  int callers_pipe_size_ = 0;  // While it is widened.
};

}  // namespace muster::agent
