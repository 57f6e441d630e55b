#pragma once

#include <csignal>
#include <functional>
#include <thread>
#include <vector>

namespace muster::os {

sigset_t signal_set(const std::vector<int>& signals);

// `how` is SIG_BLOCK or SIG_UNBLOCK. Returns this thread's mask as it was.
sigset_t change_signal_mask(int how, const std::vector<int>& signals);

// The same, for as long as this lives.
class SignalMask {
 public:
  SignalMask(int how, const std::vector<int>& signals)
      : before_(change_signal_mask(how, signals)) {}
  SignalMask(const SignalMask&) = delete;
  SignalMask& operator=(const SignalMask&) = delete;
  ~SignalMask() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

// A thread that takes no signal, as those are for the loop. Throws std::system_error.
std::jthread start_thread(std::function<void(std::stop_token)> work);

}  // namespace muster::os
