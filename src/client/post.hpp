#pragma once

#include <list>
#include <memory>
#include <muster/muster.hpp>

#include "client/network.hpp"

namespace muster::client {

using Source = std::optional<Rank>;  // Nothing: any.

// A receive that was started. It is open for as long as it has its handle.
struct Awaited {
  Source from;
  Handle handle;
  std::optional<Message> message;
};

// Sending, receiving and waiting, on the caller's thread. Callers' handlers run between turns of
// the loop, never inside one, so they may throw, and may wait in their turn.
class Post {
 public:
  Post(os::Loop& loop, Network& network, std::size_t early_bytes)
      : loop_(loop), network_(network), early_bytes_(early_bytes) {}

  void send(Rank to, wire::Tag tag, Bytes payload, Route route = {});
  void lend(Rank to, wire::Tag tag, std::span<const std::string_view> pieces);
  // Until all that was sent there has left, or the peer is gone.
  void drain(Rank to, Timeout timeout = {});
  void flush(Timeout timeout);
  Duration ping(Rank to, Timeout timeout, Route route = {});
  Rank connect(link::Contact contact, Timeout timeout);

  Message receive(Source from, wire::Tag tag, Timeout timeout = {});
  std::shared_ptr<Awaited> start_receive(Source from, wire::Tag tag);
  // False if the time ran out.
  bool await(Awaited& awaited, Timeout timeout);
  void discard(Rank from);
  void poll();
  bool wait_until(const std::function<bool()>& done, Timeout timeout);

  // These last for as long as what they return.
  std::shared_ptr<void> on_message(Source from, wire::Tag tag,
                                   std::function<void(Message)> handler);
  std::shared_ptr<void> on_failure(std::function<void(int)> handler);
  [[nodiscard]] bool in_handler() const { return in_handler_; }

  void ranks_failed(const IdSet& ranks);
  // Others may now come from outside the job, at any time.
  void expect_outsiders() { outsiders_expected_ = true; }
  // Sees that what was sent will outlive this process.
  void close();

 private:
  // Does one piece of a handler's work. False if there was none.
  using Handler = std::function<bool()>;
  using Check = std::function<void()>;

  Peer& reach(Rank to, Route route);
  void send(wire::Frame frame, link::Channel::Lent lent, Route route);
  [[noreturn]] void throw_gone(Rank number);
  [[noreturn]] void throw_overflow(Rank number) const;
  void check_hope(Source from);
  bool anyone_can_send();
  bool wait(const std::function<bool()>& done, const Check& check, Timeout timeout);
  bool run_handlers();
  void glance();

  os::Loop& loop_;
  Network& network_;
  std::size_t early_bytes_;
  std::list<std::weak_ptr<Handler>> handlers_;
  std::vector<Rank> failures_;  // In the order told.
  IdSet failed_;
  Rank first_living_ = 1;  // Counted on from this rank; all before it are gone.
  bool wants_failures_ = false;
  bool outsiders_expected_ = false;
  bool in_handler_ = false;
  bool closing_ = false;
};

}  // namespace muster::client
