#include "agent/tree/pulse.hpp"

#include <system_error>

#include "core/tree/heartbeat.hpp"
#include "os/signals.hpp"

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
  try {
    if (!thread_.joinable()) thread_ = os::start_thread(std::bind_front(&Pulse::run, this));
  } catch (const std::system_error&) {
    // At the limit on processes, the loop's own beats will have to do.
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
