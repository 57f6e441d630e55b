#include "core/output/taps.hpp"

namespace muster::core {
namespace {

// How far a copy may fall behind before it misses output.
constexpr std::size_t most_behind = std::size_t{8} << 20;
// How long an ended job waits for a copy that takes nothing.
constexpr std::chrono::milliseconds copy_patience{250};

bool overlap(const wire::Subscribe& one, const wire::Subscribe& other) {
  return ((one.out && other.out) || (one.err && other.err)) &&
         (!one.ranks || !other.ranks || one.ranks->intersects(*other.ranks));
}

}  // namespace

Result<wire::Subscribe::Reply> Taps::open(Name tool, wire::Subscribe wish) {
  for (const auto& [number, tap] : taps_) {
    if (wish.exclusive && tap.wish.exclusive && overlap(wish, tap.wish)) {
      return Failure{Failure::Kind::exists, "another tool has attached to that output exclusively"};
    }
  }
  taps_[++last_tap_] = {tool, std::move(wish)};
  return wire::Subscribe::Reply{last_tap_};
}

bool Taps::close(Name tool, std::uint64_t tap) {
  const auto found = taps_.find(tap);
  if (found == taps_.end() || found->second.tool != tool) return false;
  taps_.erase(found);
  if (taps_.empty()) finishing_.reset();
  return true;
}

void Taps::tool_left(Name tool) {
  std::erase_if(taps_, [&](const auto& entry) { return entry.second.tool == tool; });
  if (taps_.empty()) finishing_.reset();
}

void Taps::drop_all() {
  taps_.clear();
  finishing_.reset();
}

bool Taps::offer(Rank rank, wire::Stream stream, const Bytes& bytes, const Receipt& receipt) {
  bool taken = false;
  for (auto& [number, tap] : taps_) {
    const wire::Subscribe& wish = tap.wish;
    if (bytes.empty() || !(stream == wire::Stream::out ? wish.out : wish.err) ||
        (wish.ranks && !wish.ranks->contains(rank))) {
      continue;
    }
    if (!wish.exclusive && tap.behind > most_behind) {
      tap.missed += bytes.size();
      continue;
    }
    taken = taken || wish.exclusive;
    send(tap, {number, rank, stream, bytes}, wish.exclusive ? receipt : nullptr);
  }
  return taken;
}

void Taps::finish(const Receipt& receipt) {
  if (taps_.empty()) return;
  finishing_ = receipt;
  for (auto& [number, tap] : taps_) send(tap, {.tap = number, .last = true}, nullptr);
  wait_for_copies();
}

void Taps::wait_for_copies() {
  patience_ = messenger_.scheduler().after(copy_patience, [this] {
    // What an exclusive tool was sent goes nowhere else, so that one is waited for.
    std::erase_if(taps_, [](const auto& entry) { return !entry.second.wish.exclusive; });
    if (taps_.empty()) finishing_.reset();
  });
}

void Taps::send(Tap& tap, wire::Tapped message, Receipt receipt) {
  const std::size_t cost = message.bytes.size() + wire::output_overhead;
  tap.behind += cost;
  message.missed = std::exchange(tap.missed, 0);
  const auto sent = std::make_shared<wire::Tapped>(std::move(message));
  messenger_.request(
      tap.tool, *sent,
      lifetime_.guard([this, sent, cost, tool = tap.tool,
                       receipt = std::move(receipt)](const Result<wire::Done>& answer) {
        if (!answer && receipt)
          give_back_(sent->rank, sent->stream, std::move(sent->bytes), receipt);
        if (finishing_) wait_for_copies();
        if (!answer || sent->last) {
          close(tool, sent->tap);
        } else if (const auto found = taps_.find(sent->tap); found != taps_.end()) {
          found->second.behind -= cost;
        }
      }));
}

}  // namespace muster::core
