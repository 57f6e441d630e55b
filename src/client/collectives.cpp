#include "client/collectives.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"

namespace muster::client {
namespace {

// Wide, since a step costs a wake-up while one more child costs only a write.
constexpr std::uint64_t fan_out = 16;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  return (hash ^ (value + 1)) * 0x9e3779b97f4a7c15;
}

Step step_of(std::uint32_t place, Bytes value) {
  Step step;
  if (!value.empty()) step.values[place] = std::move(value);
  return step;
}

}  // namespace

Members::Members(Rank self, Rank size, const std::vector<int>& subset)
    : list_(subset.begin(), subset.end()), size_(list_.size()) {
  std::vector<Rank> sorted = list_;
  std::ranges::sort(sorted);
  if (sorted.empty() || sorted.back() >= size ||
      std::ranges::adjacent_find(sorted) != sorted.end()) {
    throw RuntimeError(Errc::invalid_argument,
                       fmt::format("a subset lists different ranks from 0 to {}", size - 1));
  }
  place_ = place_of(static_cast<int>(self));
  for (const Rank rank : list_) signature_ = mixed(signature_, rank);
}

std::uint32_t Members::place_of(int rank) const {
  const auto wanted = static_cast<Rank>(rank);
  const auto place = list_.empty() ? wanted : std::ranges::find(list_, wanted) - list_.begin();
  if (place < size_) return place;
  throw RuntimeError(Errc::invalid_argument,
                     fmt::format("rank {} is not among those that take part", rank));
}

bool Collectives::any(const Members& members, bool flag) {
  return run(Operation::barrier, members, 0, {.flag = flag}).flag;
}

std::vector<Bytes> Collectives::allgather(const Members& members, Bytes value) {
  Step all = run(Operation::allgather, members, 0, step_of(members.place(), std::move(value)));
  std::vector<Bytes> values(members.size());
  for (auto& [place, bytes] : all.values) values.at(place) = std::move(bytes);
  return values;
}

Bytes Collectives::broadcast(const Members& members, int root, Bytes value) {
  Step step = step_of(0, std::move(value));
  return std::move(
      run(Operation::broadcast, members, members.place_of(root), std::move(step)).values[0]);
}

Step Collectives::run(Operation operation, const Members& members, std::uint32_t root, Step step) {
  if (post_.in_handler()) {
    throw RuntimeError(Errc::invalid_argument, "a handler cannot call a collective");
  }
  if (std::exchange(unfinished_, true)) {
    throw RuntimeError(Errc::invalid_argument,
                       "an exception cut an earlier collective short, so no later one can match");
  }
  const std::uint64_t size = members.size();
  const std::uint64_t node = (members.place() + size - root) % size;
  const auto rank_of = [&](std::uint64_t other) { return members.at((other + root) % size); };
  std::vector<Rank> children;
  for (auto child = node * fan_out + 1; child < size && children.size() < fan_out; ++child) {
    children.push_back(rank_of(child));
  }
  const bool gathers = operation != Operation::broadcast;
  step.signature = mixed(mixed(members.signature(), root), static_cast<std::uint64_t>(operation));

  for (const Rank child : gathers ? children : std::vector<Rank>{}) {
    Step theirs = hear(child, step.signature);
    if (!step.fault) step.fault = std::move(theirs.fault);
    step.flag = step.flag || theirs.flag;
    step.values.merge(theirs.values);
  }
  if (node != 0) {
    const Rank parent = rank_of((node - 1) / fan_out);
    if (gathers) tell({parent}, step);
    step = hear(parent, step.signature);
  }
  tell(children, step);
  unfinished_ = false;
  if (step.fault) throw RuntimeError(step.fault->code, step.fault->what, step.fault->peer);
  return step;
}

Step Collectives::hear(Rank from, std::uint64_t signature) {
  Fault fault{Errc::invalid_argument,
              fmt::format("rank {} is in another collective than the rest", from), from};
  try {
    Step step = wire::decode<Step>(post_.receive(from, collective_tag).data);
    if (step.signature == signature) return step;
  } catch (const RuntimeError& error) {
    if (error.code() != Errc::peer_gone || error.peer() != from) throw;
    fault = {error.code(), error.what(), error.peer()};
  }
  return {.signature = signature, .fault = std::move(fault)};
}

void Collectives::tell(const std::vector<Rank>& ranks, Step& step) {
  if (ranks.empty()) return;
  if (step.fault) step.values.clear();
  const Bytes bytes = wire::encode(step);
  if (bytes.size() > limits::message) {
    step.fault = {Errc::invalid_argument,
                  fmt::format("a collective of more than {} bytes in all", limits::message)};
    return tell(ranks, step);
  }
  constexpr std::size_t largest_queued = std::size_t{1} << 20;  // Or a copy for each child is held.
  for (const Rank rank : ranks) {
    try {
      post_.send(rank, collective_tag, bytes);
    } catch (const RuntimeError& error) {
      // Whoever waits for that rank will find it gone.
      if (error.code() != Errc::peer_gone) throw;
    }
    if (bytes.size() > largest_queued) post_.drain(rank);
  }
  for (const Rank rank : ranks) post_.drain(rank);
}

}  // namespace muster::client
