#include "os/signals.hpp"

#include <numeric>

namespace muster::os {

sigset_t signal_set(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

sigset_t change_signal_mask(int how, const std::vector<int>& signals) {
  const sigset_t set = signal_set(signals);
  sigset_t before;
  ::pthread_sigmask(how, &set, &before);
  return before;
}

std::jthread start_thread(std::function<void(std::stop_token)> work) {
  std::vector<int> all(SIGRTMAX);
  std::iota(all.begin(), all.end(), 1);
  const SignalMask inherited(SIG_BLOCK, all);
  return std::jthread(std::move(work));
}

}  // namespace muster::os
