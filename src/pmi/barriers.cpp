#include "pmi/barriers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/pmi.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmi {
namespace {

// Only a barrier that takes longer is worth asking the head about.
constexpr std::chrono::milliseconds barrier_patience{250};

}  // namespace

Barriers::Barriers(core::Messenger& messenger, const wire::Launch& launch, IdSet local,
                   Store& store)
    : messenger_(messenger), launch_(launch), local_(std::move(local)), store_(store) {}

IdSet Barriers::expected(const IdSet& ranks) const {
  return launch_.spec.tolerance == wire::Tolerance::no_cleanup ? ranks - failed_ : ranks;
}

void Barriers::enter(Rank rank, const Group& group, std::function<void()> released) {
  if (!said_waiting_ && group.ranks.size() == launch_.plan.size()) {
    said_waiting_ = true;
    messenger_.send(Name::head(), wire::Waiting{launch_.job});
  }
  auto& rounds = rounds_[group];
  auto round = std::ranges::find_if(
      rounds, [&](const Round& candidate) { return candidate.missing.contains(rank); });
  if (round == rounds.end()) round = rounds.insert(round, {expected(group.ranks & local_)});
  round->missing.erase(rank);
  round->waiters.push_back(std::move(released));
  watch_for_stall();
  advance(group);
}

// Only the oldest round is ever under way, so that rounds end in order on every host.
void Barriers::advance(const Group& group) {
  const auto rounds = rounds_.find(group);
  if (rounds == rounds_.end()) return;
  Round& round = rounds->second.front();
  if (!round.missing.empty() || (round.exchange != 0 && round.failures == failed_.size())) return;
  const IdSet ranks = expected(group.ranks);
  if (local_.contains(ranks)) {
    release(group);
  } else {
    exchange(group, round, launch_.plan.hosts_of(ranks));
  }
}

// A failed rank voids every exchange under way, so each is begun again under a new key.
void Barriers::exchange(const Group& group, Round& round, const IdSet& hosts) {
  round.exchange = ++exchanges_;
  round.failures = failed_.size();
  const wire::Fence fence{
      .key = fmt::format("pmi {} {} {}", group.ranks.text(), group.tag, round.failures),
      .jobs = {launch_.job},
      .hosts = hosts,
      .data = store_.news_for(hosts),
      .members = {{launch_.job, IdSet::span(0, launch_.plan.size()) - failed_}}};
  const auto done = [this, group, hosts, id = round.exchange,
                     mark = store_.mark()](const Result<wire::Fence::Reply>& result) {
    const auto rounds = rounds_.find(group);
    if (rounds == rounds_.end() || rounds->second.front().exchange != id) return;
    if (result) {
      store_.exchanged(hosts, mark, result->data);
      release(group);
    } else if (result.failure().kind != Failure::Kind::unreachable) {
      fail_job(group.ranks & local_, "could not finish a barrier: " + result.failure().message);
    }
  };
  if (hosts.contains(messenger_.self().rank)) {
    messenger_.request(messenger_.self(), fence, lifetime_.guard(done));
  }
}

void Barriers::release(const Group& group) {
  const auto rounds = rounds_.find(group);
  const auto waiters = std::move(rounds->second.front().waiters);
  rounds->second.pop_front();
  if (rounds->second.empty()) rounds_.erase(rounds);
  if (rounds_.empty()) stall_.reset();
  for (const auto& released : waiters) released();
  advance(group);
}

void Barriers::ranks_failed(const IdSet& ranks) {
  failed_.insert(ranks);
  // Later, so that an exchange that completed just before the failure is seen to have.
  messenger_.scheduler().post(lifetime_.guard([this] {
    std::vector<Group> groups;
    for (auto& [group, rounds] : rounds_) {
      groups.push_back(group);
      for (Round& round : rounds) round.missing = expected(round.missing);
    }
    for (const Group& group : groups) advance(group);
  }));
}

void Barriers::watch_for_stall() {
  if (stall_) return;
  stall_ = messenger_.scheduler().after(barrier_patience, [this] {
    stall_.reset();
    check_departures();
  });
}

// The head hears of an exit only after the rank's host was released, and its answer travels behind
// that release. So a member that has departed from a barrier still open here never entered it.
void Barriers::check_departures() {
  for (const auto& [group, rounds] : rounds_) {
    const IdSet gone = expected(group.ranks & departed_);
    if (!gone.empty()) return fail_job(gone, "exited, but other ranks wait for it in a barrier");
  }
  if (rounds_.empty() || std::exchange(awaiting_departures_, true)) return;
  messenger_.request(Name::head(), wire::AwaitDepartures{launch_.job, departed_.size()},
                     lifetime_.guard([this](const Result<wire::AwaitDepartures::Reply>& reply) {
                       if (!reply) return;
                       awaiting_departures_ = false;
                       departed_ = reply->ranks;
                       if (!rounds_.empty()) watch_for_stall();
                     }));
}

void Barriers::fail_job(const IdSet& ranks, const std::string& cause) {
  messenger_.send(
      Name::head(),
      wire::JobFault{
          .job = launch_.job, .ranks = ranks, .status = status::internal, .cause = cause});
}

}  // namespace muster::pmi
