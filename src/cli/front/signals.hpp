#pragma once

#include <functional>
#include <vector>

#include "os/loop.hpp"

namespace muster::cli {

// The signals that a front passes on to its jobs. Make this before starting a pool.
class SignalRelay {
 public:
  // From now on they wait for relay().
  SignalRelay();

  // Ctrl-Z is passed on, and then stops this process too; SIGCONT is passed on when it goes on.
  [[nodiscard]] Handle relay(os::Loop& loop, const std::function<void(int signal)>& pass_on) const;

 private:
  std::vector<int> signals_;
};

}  // namespace muster::cli
