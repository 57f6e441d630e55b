#include "cli/front/signals.hpp"

#include <csignal>

#include "os/self.hpp"

namespace muster::cli {

SignalRelay::SignalRelay() : signals_{SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP} {
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals_.push_back(SIGHUP);  // Not under nohup.
  os::change_signal_mask(SIG_BLOCK, signals_);
  os::change_signal_mask(SIG_BLOCK, {SIGPIPE, SIGTTIN, SIGXFSZ});
  // A script's `muster ... &` comes with INT and QUIT ignored, and ranks would inherit that.
  for (const int signal : signals_) (void)std::signal(signal, SIG_DFL);
}

Handle SignalRelay::relay(os::Loop& loop, const std::function<void(int)>& pass_on) const {
  return loop.on_signals(signals_, [pass_on](int signal) {
    pass_on(signal);
    if (signal != SIGTSTP) return;
    {
      const os::SignalMask unblocked(SIG_UNBLOCK, {SIGTSTP});
      (void)std::raise(SIGTSTP);
    }
    pass_on(SIGCONT);
  });
}

}  // namespace muster::cli
