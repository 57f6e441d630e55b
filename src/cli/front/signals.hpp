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
  [[nodiscard]] Handle relay(os::Loop& loop, const std::function<void(int signal)>& pass_on);
  // Gives back the job's status, unless Ctrl-C ended it: then this process dies of SIGINT, as only
  // that makes a shell script stop too. The shell shows the same status.
  [[nodiscard]] int conclude(int status) const;

 private:
  std::vector<int> signals_;
  bool typed_interrupt_ = false;
};

}  // namespace muster::cli
