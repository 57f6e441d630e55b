#include "agent/tree/pulse.hpp"

#include <csignal>
#include <system_error>

#include "core/tree/heartbeat.hpp"

namespace muster::agent {

struct Pulse::Cover final : Activity {
  Cover(Pulse& owner, link::Channel& covered) : pulse(owner), channel(covered) {}
  ~Cover() override {
    const std::scoped_lock lock(pulse.mutex_);
    pulse.channels_.erase(&channel);
  }

  Pulse& pulse;
  link::Channel& channel;
};

Handle Pulse::cover(link::Channel& channel, Name peer) {
  if (interval_ == Duration::zero()) return nullptr;
  if (!thread_.joinable()) {
    // Signals are for the loop.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    } catch (const std::system_error&) {
      // At the limit on processes, the loop's own beats will have to do.
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  const std::scoped_lock lock(mutex_);
  channels_[&channel] = peer;
  return std::make_unique<Cover>(*this, channel);
}

void Pulse::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!alarm_.wait_for(lock, stop, interval_, [&] { return stop.stop_requested(); })) {
    for (const auto& [channel, peer] : channels_) channel->keep_alive(core::Heartbeat::beat(peer));
  }
}

}  // namespace muster::agent
