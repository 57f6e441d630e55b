#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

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
  [[nodiscard]] const std::map<Name, std::size_t>& held_by_sender() const { return by_sender_; }
  // The oldest frame that is held from that sender, or from any.
  std::optional<wire::Frame> take(wire::Tag tag, std::optional<Name> from);
  // Forgets what a peer sent.
  void purge(Name peer);

 private:
  class Receive;

  struct Held {
    std::uint64_t arrival = 0;
    wire::Frame frame;
  };

  Receive* match(wire::Tag tag, Name from);
  std::optional<Name> oldest_sender(wire::Tag tag, const std::function<bool(Name)>& fits) const;
  void offer_held(wire::Tag tag);

  Scheduler& scheduler_;
  std::map<wire::Tag, std::list<Receive*>> receives_;
  std::map<wire::Tag, std::map<Name, std::list<Held>>> held_;
  std::set<wire::Tag> unoffered_;  // A new receive has yet to see what is held.
  std::map<Name, std::size_t> by_sender_;
  std::uint64_t arrivals_ = 0;
  std::size_t held_bytes_ = 0;
  Lifetime lifetime_;
};

}  // namespace muster::core
