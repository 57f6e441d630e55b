#include "core/tree/heartbeat.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "wire/tree.hpp"

namespace muster::core {

struct Heartbeat::Watch final : Activity {
  Watch(Heartbeat& heart, Neighbour watched)
      : owner(heart), id(++heart.last_id_), neighbour(std::move(watched)) {
    owner.watches_[id] = this;
  }
  ~Watch() override {
    owner.watches_.erase(id);
    if (owner.watches_.empty()) owner.timer_.reset();
  }

  Heartbeat& owner;
  std::uint64_t id;
  Neighbour neighbour;
  std::uint64_t received = 0;
  int missed = 0;
};

Handle Heartbeat::watch(Neighbour neighbour) {
  if (timeout_ == Duration::zero()) return nullptr;
  if (!timer_) timer_ = scheduler_.after(timeout_ / beats_per_timeout, [this] { tick(); });
  return std::make_unique<Watch>(*this, std::move(neighbour));
}

wire::Frame Heartbeat::beat(Name to) { return {.to = to, .tag = wire::heartbeat_tag}; }

void Heartbeat::tick() {
  timer_ = scheduler_.after(timeout_ / beats_per_timeout, [this] { tick(); });
  // A callback may drop any watch, so each step looks afresh.
  for (std::uint64_t id = 0; watches_.upper_bound(id) != watches_.end();) {
    Watch& watch = *watches_.upper_bound(id)->second;
    id = watch.id;
    const std::uint64_t received = watch.neighbour.bytes_received();
    watch.missed = std::exchange(watch.received, received) == received ? watch.missed + 1 : 0;
    if (watch.missed < beats_per_timeout) {
      watch.neighbour.link->send(beat(watch.neighbour.name));
    } else if (const auto silent = std::exchange(watch.neighbour.silent, nullptr)) {
      silent(fmt::format("it has been silent for {}", format_seconds(timeout_)));
    }
  }
}

}  // namespace muster::core
