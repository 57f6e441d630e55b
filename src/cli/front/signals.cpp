#include "cli/front/signals.hpp"

#include <csignal>

#include "base/error.hpp"
#include "os/signals.hpp"

namespace muster::cli {
namespace {

void suffer(int signal) {
  const os::SignalMask unblocked(SIG_UNBLOCK, {signal});
  (void)std::raise(signal);
}

}  // namespace

SignalRelay::SignalRelay() : signals_{SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP} {
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals_.push_back(SIGHUP);  // Not under nohup.
  os::change_signal_mask(SIG_BLOCK, signals_);
  os::change_signal_mask(SIG_BLOCK, {SIGPIPE, SIGTTIN, SIGXFSZ});
  // A script's `muster ... &` comes with INT and QUIT ignored, and ranks would inherit that.
  for (const int signal : signals_) (void)std::signal(signal, SIG_DFL);
}

Handle SignalRelay::relay(os::Loop& loop, const std::function<void(int)>& pass_on) {
  return loop.on_signals_from(signals_, [this, pass_on](int signal, bool kernel) {
    if (signal == SIGINT && kernel) typed_interrupt_ = true;
    pass_on(signal);
    if (signal != SIGTSTP) return;
    suffer(SIGTSTP);
    pass_on(SIGCONT);
  });
}

int SignalRelay::conclude(int status) const {
  if (typed_interrupt_ && status == status::signal_base + SIGINT) suffer(SIGINT);
  return status;
}

}  // namespace muster::cli
