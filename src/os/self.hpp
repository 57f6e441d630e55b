#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "base/environment.hpp"

// Facts about this process and its host.
namespace muster::os {

Environment current_environment();
std::string current_directory();
std::string host_name();
std::string executable_path();
// Hexadecimal digits from the kernel's random source, fit for a key.
std::string random_token(std::size_t digits);
// As in "2027-01-02T18:30:05.123".
std::string local_time();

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

}  // namespace muster::os
