#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "base/lifetime.hpp"
#include "base/scheduler.hpp"
#include "wire/frame.hpp"

namespace muster::core {

// Matches arriving frames with receives: the oldest receive that fits gets each.
class Mailbox {
 public:
  enum class Repeat : bool { once, always };
  using Handler = std::function<void(wire::Frame)>;

  explicit Mailbox(Scheduler& scheduler) : scheduler_(scheduler) {}

  // From one sender, or any. The handler never runs inside this call. Drop the handle to cancel.
  [[nodiscard]] Handle receive(wire::Tag tag, std::optional<Name> from, Repeat repeat,
                               Handler handler);
  [[nodiscard]] bool expects(wire::Tag tag) const { return receives_.contains(tag); }

  // Hands the frame on, or holds it for a later receive.
  void deliver(wire::Frame frame);
  // What is held. Whoever feeds the mailbox keeps this within limits::early_messages.
  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] bool holds(wire::Tag tag, std::optional<Name> from) const;
  // Forgets what a peer sent.
  void purge(Name peer);

 private:
  class Receive;

  Receive* match(const wire::Frame& frame);
  void offer_held(wire::Tag tag);

  Scheduler& scheduler_;
  std::map<wire::Tag, std::list<Receive*>> receives_;
  std::map<wire::Tag, std::deque<wire::Frame>> held_;
  std::size_t held_bytes_ = 0;
  Lifetime lifetime_;
};

}  // namespace muster::core
