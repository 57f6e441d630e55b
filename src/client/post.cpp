#include "client/post.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"
#include "wire/messaging.hpp"

namespace muster::client {
namespace {

std::optional<Name> sender_of(Source from) {
  return from ? std::optional(name_of(*from)) : std::nullopt;
}

Message message_of(wire::Frame frame) {
  return {static_cast<int>(frame.from.rank), static_cast<int>(frame.tag - first_callers_tag),
          std::move(frame.payload)};
}

// Goes off once, some time after it is set.
class Alarm {
 public:
  explicit Alarm(os::Loop& loop) : loop_(loop) {}
  void set(Duration delay) {
    if (!timer_) timer_ = loop_.after(delay, [this] { rung_ = true; });
  }
  void clear() {
    timer_.reset();
    rung_ = false;
  }
  [[nodiscard]] bool rung() const { return rung_; }

 private:
  os::Loop& loop_;
  Handle timer_;
  bool rung_ = false;
};

[[noreturn]] void throw_timeout(const std::string& awaited, Source peer) {
  throw RuntimeError(Errc::timeout, "timed out waiting for " + awaited, peer);
}

}  // namespace

Peer& Post::reach(Rank to, Route route) {
  Peer& peer = network_.peer(to);
  peer.connect();
  if (peer.suspected()) throw_gone(to);
  const bool outsider = to >= network_.size();
  if (peer.nearby() ? !route.local && outsider : !route.tcp) {
    throw RuntimeError(Errc::unsupported,
                       fmt::format("none of this conduit's transports leads to rank {}", to), to);
  }
  peer.choose(route);
  return peer;
}

void Post::send(Rank to, wire::Tag tag, Bytes payload, Route route) {
  send({.to = name_of(to), .tag = tag, .payload = std::move(payload)}, {}, route);
}

void Post::lend(Rank to, wire::Tag tag, std::span<const std::string_view> pieces) {
  send({.to = name_of(to), .tag = tag}, {pieces.begin(), pieces.end()}, {});
}

void Post::send(wire::Frame frame, link::Channel::Lent lent, Route route) {
  std::size_t size = frame.payload.size();
  for (const std::string_view piece : lent) size += piece.size();
  if (size > limits::message) {
    throw RuntimeError(
        Errc::invalid_argument,
        fmt::format("a message of {} bytes, where the limit is {}", size, limits::message));
  }
  core::Messenger& messenger = network_.messenger();
  frame.from = messenger.self();
  if (frame.to == frame.from) {
    if (messenger.mailbox().held_bytes() > early_bytes_) throw_overflow(network_.self());
    for (const std::string_view piece : lent) frame.payload += piece;
    return messenger.mailbox().deliver(std::move(frame));
  }
  Peer& peer = reach(frame.to.rank, route);
  peer.send(std::move(frame), std::move(lent));
  if (!peer.flushed()) glance();
}

void Post::drain(Rank to, Timeout timeout) {
  // If neither end reads, neither's messages will ever leave.
  constexpr std::chrono::seconds deadlock_patience{10};
  Peer& peer = network_.peer(to);
  Alarm stuck(loop_);
  const auto check = [&] {
    peer.paused() ? stuck.set(deadlock_patience) : stuck.clear();
    if (stuck.rung()) throw_overflow(to);
  };
  if (!wait([&] { return peer.flushed(); }, check, timeout)) {
    throw_timeout(fmt::format("rank {} to take its messages", to), to);
  }
}

void Post::flush(Timeout timeout) {
  const Duration start = loop_.now();
  const auto unflushed = [](const auto& entry) { return !entry.second.flushed(); };
  auto& peers = network_.peers();
  // Handlers may send more meanwhile.
  while (std::ranges::any_of(peers, unflushed)) {
    for (const auto& entry : peers) {
      if (!unflushed(entry)) continue;
      drain(entry.first, timeout ? Timeout(*timeout - (loop_.now() - start)) : timeout);
    }
  }
  for (auto& [number, peer] : peers) {
    if (peer.take_loss() && !closing_) throw_gone(number);
  }
}

Duration Post::ping(Rank to, Timeout timeout, Route route) {
  const Duration start = loop_.now();
  if (to == network_.self()) return {};
  const auto answered = std::make_shared<bool>();
  reach(to, route);
  network_.messenger().request(name_of(to), wire::Ping{},
                               [answered](const auto& reply) { *answered = bool(reply); });
  if (!wait([&] { return *answered; }, [&] { check_hope(to); }, timeout)) {
    throw_timeout(fmt::format("rank {} to answer a ping", to), to);
  }
  return loop_.now() - start;
}

Rank Post::connect(link::Contact contact, Timeout timeout) {
  const std::string where = contact.description();
  const Rank number = network_.add_outsider(std::move(contact));
  Peer& peer = network_.peer(number);
  peer.connect();
  if (!wait([&] { return peer.connected() || peer.suspected(); }, [] {}, timeout)) {
    peer.suspect("never answered");
    throw_timeout(where, {});
  }
  if (peer.connected()) return number;
  throw RuntimeError(Errc::peer_gone, fmt::format("the process at {} {}", where, peer.cause()));
}

Message Post::receive(Source from, wire::Tag tag, Timeout timeout) {
  const auto awaited = start_receive(from, tag);
  if (!await(*awaited, timeout)) {
    throw_timeout(fmt::format("a message with tag {} from {}", tag - first_callers_tag,
                              from ? fmt::format("rank {}", *from) : "any source"),
                  from);
  }
  return std::move(*awaited->message);
}

std::shared_ptr<Awaited> Post::start_receive(Source from, wire::Tag tag) {
  core::Mailbox& mailbox = network_.messenger().mailbox();
  auto awaited = std::make_shared<Awaited>(from);
  const auto arrived = [&awaited = *awaited](wire::Frame frame) {
    awaited.message = message_of(std::move(frame));
    awaited.handle.reset();
  };
  if (auto frame = mailbox.take(tag, sender_of(from))) {
    arrived(std::move(*frame));
  } else {
    awaited->handle = mailbox.receive(tag, sender_of(from), core::Mailbox::Repeat::once, arrived);
  }
  return awaited;
}

bool Post::await(Awaited& awaited, Timeout timeout) {
  const auto check = [&] {
    // Between limited waits, the caller may yet send to itself.
    const bool own = awaited.from ? *awaited.from == network_.self() : network_.numbers() == 1;
    if (!own || !timeout) check_hope(awaited.from);
  };
  return wait([&] { return !awaited.handle; }, check, timeout);
}

void Post::discard(Rank from) {
  core::Mailbox& mailbox = network_.messenger().mailbox();
  std::vector<wire::Frame> steps;  // Collectives go on.
  while (auto step = mailbox.take(collective_tag, name_of(from))) steps.push_back(std::move(*step));
  mailbox.purge(name_of(from));
  for (wire::Frame& step : steps) mailbox.deliver(std::move(step));
}

void Post::poll() {
  wait([] { return false; }, [] {}, Duration{});
}

bool Post::wait_until(const std::function<bool()>& done, Timeout timeout) {
  // A launcher's word of a failure comes later than the rank's connections close.
  constexpr std::chrono::seconds notice_patience{5};
  Alarm no_notice(loop_);
  const auto check = [&] {
    if (timeout || anyone_can_send()) return;
    if (wants_failures_) no_notice.set(notice_patience);
    if (!wants_failures_ || no_notice.rung()) check_hope({});
  };
  return wait(done, check, timeout);
}

std::shared_ptr<void> Post::on_message(Source from, wire::Tag tag,
                                       std::function<void(Message)> handler) {
  auto work = std::make_shared<Handler>([this, from, tag, handler = std::move(handler)] {
    auto frame = network_.messenger().mailbox().take(tag, sender_of(from));
    if (frame) handler(message_of(std::move(*frame)));
    return frame.has_value();
  });
  handlers_.push_back(work);
  return work;
}

std::shared_ptr<void> Post::on_failure(std::function<void(int)> handler) {
  wants_failures_ = true;
  auto work = std::make_shared<Handler>(
      [this, told = std::size_t{0}, handler = std::move(handler)]() mutable {
        if (told == failures_.size()) return false;
        handler(static_cast<int>(failures_[told++]));
        return true;
      });
  handlers_.push_back(work);
  return work;
}

void Post::ranks_failed(const IdSet& ranks) {
  for (const Rank rank : (ranks & IdSet::span(0, network_.size())) - failed_) {
    if (rank == network_.self()) continue;
    failed_.insert(rank);
    failures_.push_back(rank);
    network_.peer(rank).suspect("has failed");
  }
}

void Post::close() {
  closing_ = true;
  handlers_.clear();
  flush({});
  const auto answered = std::make_shared<std::size_t>();
  std::size_t asked = 0;
  for (const auto& [number, peer] : network_.peers()) {
    if (!peer.used_tcp() || peer.gone()) continue;
    ++asked;
    network_.messenger().request(name_of(number), wire::Ping{},
                                 [answered](const auto& /*reply*/) { ++*answered; });
  }
  wait([&] { return *answered == asked; }, [] {}, {});
}

void Post::throw_gone(Rank number) {
  throw RuntimeError(Errc::peer_gone,
                     fmt::format("{} {} {}", number < network_.size() ? "rank" : "peer", number,
                                 network_.peer(number).cause()),
                     number);
}

void Post::throw_overflow(Rank number) const {
  throw RuntimeError(
      Errc::overflow,
      fmt::format("rank {} has sent more than the {} bytes that may be held until they are asked "
                  "for; receive or discard those messages first, or raise Options::early_bytes",
                  number, early_bytes_),
      number);
}

// Throws if no message can come from there any more.
void Post::check_hope(Source from) {
  if (from && *from != network_.self()) {
    Peer& peer = network_.peer(*from);
    if (peer.gone()) throw_gone(*from);
    if (peer.paused()) throw_overflow(*from);
    return peer.watch();
  }
  if (from && (handlers_.empty() || in_handler_)) {
    throw RuntimeError(Errc::invalid_argument, "this rank waits for a message from itself");
  }
  if (anyone_can_send()) return;
  for (const auto& [number, peer] : network_.peers()) {
    if (peer.paused()) throw_overflow(number);
  }
  throw RuntimeError(Errc::peer_gone, "no peer is left that could send a message");
}

// One living peer is enough, so only one is watched: each rank's next.
bool Post::anyone_can_send() {
  if (outsiders_expected_) return true;
  const Rank size = network_.size();
  for (Rank step = first_living_; step < network_.numbers(); ++step) {
    Peer& peer = network_.peer(step < size ? (network_.self() + step) % size : step);
    if (peer.gone() && step == first_living_) ++first_living_;
    if (peer.gone() || peer.paused()) continue;
    peer.watch();
    return true;
  }
  return false;
}

bool Post::wait(const std::function<bool()>& done, const Check& check, Timeout timeout) {
  constexpr int busiest = 64;  // Handlers with endless work must not starve the sockets.
  Alarm deadline(loop_);
  for (int busy = 0; !done();) {
    if (timeout) deadline.set(*timeout);
    if (run_handlers()) {
      if (++busy % busiest != 0) continue;
      if (deadline.rung()) return done();
      glance();
      continue;
    }
    if (closing_) {
      for (const auto& entry : network_.peers())
        network_.messenger().mailbox().purge(name_of(entry.first));
    }
    network_.throttle(early_bytes_);
    network_.settle();
    if (done()) break;
    check();
    if (deadline.rung()) return false;
    loop_.run_once();
  }
  return true;
}

bool Post::run_handlers() {
  if (in_handler_ || handlers_.empty()) return false;
  handlers_.remove_if([](const auto& handler) { return handler.expired(); });
  in_handler_ = true;
  const std::unique_ptr<bool, void (*)(bool*)> leave(&in_handler_, [](bool* in) { *in = false; });
  bool worked = false;
  for (const auto& entry : handlers_) {
    if (const auto handler = entry.lock()) worked = (*handler)() || worked;
  }
  return worked;
}

// One turn of the loop that doesn't wait.
void Post::glance() {
  network_.throttle(early_bytes_);
  loop_.post([] {});
  loop_.run_once();
}

}  // namespace muster::client
