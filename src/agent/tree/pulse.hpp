#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "link/channel.hpp"

namespace muster::agent {

// Sends heartbeats while the loop can't. Starting a program from a slow file system may hold it up
// for longer than its neighbours' patience, and that is a busy host, not a dead one.
class Pulse {
 public:
  // With no timeout, it does nothing. The thread starts with the first channel.
  explicit Pulse(Duration silence_timeout) : interval_(silence_timeout / 4) {}

  // Drop the handle before the channel, and before this.
  [[nodiscard]] Handle cover(link::Channel& channel, Name peer);

 private:
  struct Cover;

  void run(const std::stop_token& stop);

  Duration interval_;
  std::mutex mutex_;
  std::condition_variable_any alarm_;
  std::map<link::Channel*, Name> channels_;
  std::jthread thread_;
};

}  // namespace muster::agent
