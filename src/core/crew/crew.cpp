#include "core/crew/crew.hpp"

#include <algorithm>

namespace muster::core {

Crew::Crew(Messenger& messenger, const wire::Launch& launch)
    : messenger_(messenger),
      job_(launch.job),
      family_(launch.family),
      born_(messenger.scheduler().now()),
      ranks_(launch.plan.ranks_on(launch.plan.node_at(messenger.self().rank).value())),
      output_(messenger, launch) {
  for (const Rank rank : ranks_) states_.push_back({.rank = rank});
}

void Crew::started(std::size_t local, std::int32_t pid) {
  states_[local].pid = pid;
  states_[local].started = elapsed();
  if (++started_ < ranks_.size()) return;
  wire::HostStarted message{.job = job_};
  for (const wire::RankEnd& state : states_) message.pids.push_back(state.pid);
  tell_head(message);
}

void Crew::ended(std::size_t local, wire::RankEnd end) {
  // Later, so that what the rank said last in wire-up is heard first; and many exits go as one.
  if (unreported_.ranks.empty())
    messenger_.scheduler().post(lifetime_.guard([this] { report_ends(); }));
  const wire::RankEnd& state = states_[local];
  end.rank = state.rank;
  end.pid = state.pid;
  end.started = state.started;
  end.ended = elapsed();
  unreported_.ranks.push_back(end);
  if (is_early(local)) unreported_.early.insert(end.rank);
}

void Crew::hear_of_trouble(const Ranks& ranks) {
  if (!dying_at_news_) dying_at_news_ = ranks.dying();
}

bool Crew::is_early(std::size_t local) const {
  return !dying_at_news_ || dying_at_news_->contains(local);
}

void Crew::report_ends() {
  if (unreported_.ranks.empty()) return;
  for (wire::RankEnd& end : unreported_.ranks) {
    const wire::RankEnd& state = *find(end.rank);
    end.phase = state.phase;
    end.joined = state.joined;
    end.finalized = state.finalized;
  }
  unreported_.job = job_;
  unreported_.early.erase(aborted_);
  tell_head(std::exchange(unreported_, {}));
}

void Crew::input_taken(std::uint64_t total, bool closed) {
  tell_head(wire::InputTaken{job_, total, closed});
}

void Crew::fault(IdSet ranks, int status, std::string cause) {
  if (ranks.empty()) ranks = IdSet::of(ranks_);
  tell_head(wire::JobFault{job_, std::move(ranks), 0, status, std::move(cause)});
}

void Crew::done() {
  messenger_.scheduler().post(lifetime_.guard([this] {
    report_ends();
    tell_head(wire::HostDone{job_});
  }));
}

bool Crew::enter(Rank rank, wire::Phase phase) {
  wire::RankEnd* const state = find(rank);
  if (state == nullptr) return false;
  state->phase = phase;
  (phase == wire::Phase::finalized ? state->finalized : state->joined) = elapsed();
  return true;
}

bool Crew::abort(const wire::Abort& abort) {
  const wire::RankEnd* const state = find(abort.rank.rank);
  if (state == nullptr) return false;
  // Only the low byte can be an exit status, and a failure must not turn into a success.
  const int low = static_cast<std::uint8_t>(abort.code);
  const int status = low == 0 && abort.code != 0 ? 1 : low;
  aborted_.insert(state->rank);
  tell_head(wire::JobFault{job_, {state->rank}, state->pid, status, abort.cause, true});
  return true;
}

wire::RankEnd* Crew::find(Rank rank) {
  const auto found = std::ranges::lower_bound(ranks_, rank);
  return found == ranks_.end() || *found != rank ? nullptr : &states_[found - ranks_.begin()];
}

}  // namespace muster::core
