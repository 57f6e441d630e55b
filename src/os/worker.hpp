#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "base/lifetime.hpp"
#include "os/loop.hpp"

namespace muster::os {

// Does work that may block for any time, in order, on a thread. It is for writing to the caller's
// streams: they can't be made non-blocking, as other processes share that flag.
class Worker {
 public:
  using Work = std::function<int()>;  // Gives an errno value, or 0.
  using Done = std::function<void(int error)>;

  explicit Worker(Loop& loop);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Drops the work that has not begun, and doesn't wait for any that has.
  ~Worker();

  // `done` is called later, on the loop. It may destroy this.
  void run(Work work, Done done);
  [[nodiscard]] bool idle() const { return waiting_.empty(); }

 private:
  struct Shared;

  void report(const std::vector<int>& errors);

  std::shared_ptr<Shared> shared_;
  std::deque<Done> waiting_;
  bool has_thread_ = false;
  Lifetime lifetime_;
};

}  // namespace muster::os
