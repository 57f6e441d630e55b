#include "core/head/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "core/head/family.hpp"

namespace muster::core {
namespace {

// The head holds at most this much of a job's output, or the least window for each host.
std::uint32_t output_window(std::uint32_t nodes) {
  constexpr std::uint32_t total = 16U << 20;
  return std::clamp(total / nodes, 16U << 10, 2U << 20);
}

}  // namespace

Job::Job(Office& office, Family& family, wire::Launch launch, std::uint32_t ordinal)
    : office_(office),
      family_(family),
      launch_(std::move(launch)),
      ordinal_(ordinal),
      born_(office.messenger.scheduler().now()),
      taps_(office.messenger, launch_.job,
            [this](Rank rank, wire::Stream stream, Bytes bytes, Receipt receipt) {
              print(rank, stream, std::move(bytes), std::move(receipt));
            }) {
  office_.jobs[launch_.job] = this;
}

Job::~Job() { office_.jobs.erase(launch_.job); }

wire::JobSummary Job::summary() const {
  std::vector<std::string> sections;
  sections.reserve(launch_.spec.apps.size());
  for (const plan::App& app : launch_.spec.apps) sections.push_back(join(app.argv, " "));
  const char* state = before(Stage::running) > 0 ? "starting" : "running";
  if (!started()) state = office_.roster.settled() ? "queued" : "starting";
  if (family_.ending() || (started() && ranks_all_ended())) state = "ending";
  return {launch_.job,
          launch_.label,
          state,
          join(sections, " : "),
          static_cast<std::uint32_t>(ended_.size()),
          static_cast<std::uint32_t>(stages_.size()),
          office_.messenger.scheduler().now() - born_};
}

Complaint Job::complaint(IdSet ranks, std::int32_t pid, std::string cause) const {
  const plan::Plan& plan = launch_.plan;
  const Rank rank = ranks.empty() ? 0 : ranks.front();
  std::string program = launch_.spec.apps[plan.app_of(rank)].argv.front();
  if (launch_.parent) program = fmt::format("{} in spawned job {}", program, ordinal_);
  return {std::move(program), std::move(cause), std::move(ranks),
          office_.roster.name(plan.host_of(plan.node_of(rank))), pid};
}

void Job::start(plan::Plan plan) {
  if (launch_.spec.universe) plan.universe = *launch_.spec.universe;
  launch_.plan = std::move(plan);
  launch_.window = output_window(launch_.plan.node_count());
  hosts_ = launch_.plan.hosts();
  follows_failure_ = !family_.clean();
  stages_.resize(launch_.plan.node_count());
  behind_.fill(stages_.size());
  ended_.resize(launch_.plan.size());
  pids_.resize(launch_.plan.size());
  office_.roster.take_seats(launch_.plan);
  office_.messenger.multicast(hosts_, launch_);
}

void Job::discard(const std::string& why) {
  if (spawner_) std::exchange(spawner_, std::nullopt)->fail({Failure::Kind::failed, why});
  call_off();
}

void Job::call_off() {
  discarded_ = true;
  signal(SIGKILL, true);
}

void Job::signal(int signal, bool ending) {
  if (!started()) {
    if (ending) family_.job_over(*this);
  } else if (before(Stage::done) > 0) {
    office_.messenger.multicast(hosts_, wire::SignalRanks{launch_.job, signal, ending});
  }
}

void Job::host_started(HostId host, const wire::HostStarted& started) {
  const auto ranks = launch_.plan.ranks_on(launch_.plan.node_at(host).value());
  for (std::size_t local = 0; local < ranks.size(); ++local) {
    pids_[ranks[local]] = started.pids.at(local);
  }
  advance(host, Stage::running);
  if (before(Stage::running) > 0 || discarded_) return;
  if (spawner_) {
    std::exchange(spawner_, std::nullopt)->reply({launch_.job, launch_.plan.size()});
  } else if (!launch_.parent) {
    family_.job_running(*this);
  }
}

void Job::ranks_ended(const wire::RanksEnded& ended) {
  IdSet departed;
  IdSet failed;
  for (const wire::RankEnd& end : ended.ranks) {
    if (ended_.at(end.rank)) continue;
    ended_[end.rank] = true;
    ++ended_count_;
    departed.insert(end.rank);
    if (discarded_) continue;
    if (family_.rank_ended(*this, end, !follows_failure_ && ended.early.contains(end.rank)))
      failed.insert(end.rank);
    if (end.phase == wire::Phase::apart) {
      absent_.insert(end.rank);
      absent_pid_ = end.pid;
    }
  }
  if (!failed.empty()) family_.tell_survivors(*this, failed);
  check_hope();
  announce_departure(departed);
}

void Job::announce_departure(const IdSet& ranks) {
  if (ranks.empty()) return;
  departed_.insert(ranks);
  office_.messenger.send(Name::head(), wire::Departed{launch_.family, launch_.job, ranks});
  for (const auto& asker : std::exchange(awaiting_departures_, {})) await_departures(0, asker);
}

void Job::await_departures(std::size_t known, Responder<wire::AwaitDepartures> asker) {
  // Ranks that are being ended anyway would only add errors of their own to the report.
  if (ended_count_ > known && !family_.ending()) {
    asker.reply({departed_});
  } else {
    awaiting_departures_.push_back(std::move(asker));
  }
}

void Job::fault(const wire::JobFault& fault) {
  Complaint what = complaint(fault.ranks, fault.pid, fault.cause);
  if (fault.abort) what.doubt = Doubt::much;
  // A rank that aborts has a pid; one that could not start has none.
  if (spawner_ && fault.pid == 0) {
    discard(fmt::format("{} on {} {}", what.program, what.host, what.cause));
  }
  if (!discarded_) family_.fail(fault.status, what, fault.pid != 0);
}

void Job::rank_waits() {
  waited_ = true;
  check_hope();
}

void Job::check_hope() {
  // MPICH's MPI_Comm_spawn waits for the children at this port, with no word to anyone.
  const bool awaited =
      launch_.preset.contains("PARENT_ROOT_PORT_NAME") || (waited_ && !ranks_all_ended());
  if (!awaited || absent_.empty() || family_.ending()) return;
  family_.fail(status::internal,
               complaint(absent_, absent_pid_,
                         "exited without joining, while other ranks wait for it in wire-up"),
               true);
}

void Job::hosts_lost(const wire::HostsLost& lost) {
  const IdSet mine = lost.hosts & hosts_;
  IdSet ranks;
  bool harmed = false;
  for (const HostId host : mine) {
    const plan::Node node = launch_.plan.node_at(host).value();
    harmed = harmed || stages_[node] < Stage::done;
    for (const Rank rank : launch_.plan.ranks_on(node)) {
      if (ended_[rank]) continue;
      ended_[rank] = true;
      ++ended_count_;
      ranks.insert(rank);
    }
  }
  hosts_.erase(mine);
  if (harmed) {
    const std::string what =
        fmt::format("lost host {}: {}", office_.roster.name(lost.host), lost.cause);
    // Survivors may spawn a replacement before we hear of the loss. See Family::spawn_again.
    if (spawner_) family_.outlives_hosts() ? call_off() : discard(what);
    if (!discarded_) family_.host_lost(*this, what, ranks, before(Stage::running) == 0);
    announce_departure(ranks);
  }
  for (const HostId host : mine) advance(host, Stage::retired);
}

void Job::advance(HostId host, Stage stage) {
  Stage& reached = stages_[launch_.plan.node_at(host).value()];
  while (reached < stage) {
    const auto next = static_cast<std::size_t>(reached) + 1;
    reached = static_cast<Stage>(next);
    if (--behind_.at(next) > 0) continue;
    if (reached == Stage::done) {
      const bool clean = !discarded_ && family_.clean();
      office_.messenger.multicast(hosts_, wire::Retire{launch_.job, clean});
      if (!clean && stages_.size() > 1) {
        office_.messenger.multicast(office_.roster.all(), wire::ForgetFences{launch_.job});
      }
    } else if (reached == Stage::retired) {
      office_.roster.free_seats(launch_.plan);
      // The job stays until its tools have had the last of its output.
      taps_.finish(Receipt(this, lifetime_.guard([this](void*) { family_.job_over(*this); })));
    }
  }
}

void Job::output(Rank rank, wire::Stream stream, Bytes bytes) {
  if (rank >= ended_.size()) return;
  const HostId host = launch_.plan.host_of(launch_.plan.node_of(rank));
  const std::size_t cost = bytes.size() + wire::output_overhead;
  Receipt receipt(this, lifetime_.guard([this, host, cost](void*) { repay(host, cost); }));
  if (!taps_.offer(rank, stream, bytes, receipt)) {
    print(rank, stream, std::move(bytes), std::move(receipt));
  }
}

void Job::print(Rank rank, wire::Stream stream, Bytes bytes, Receipt receipt) {
  const plan::Node node = launch_.plan.node_of(rank);
  family_.printer().print({{launch_.job, rank},
                           ordinal_,
                           launch_.plan.size(),
                           node,
                           office_.roster.name(launch_.plan.host_of(node)),
                           launch_.window},
                          stream, std::move(bytes), std::move(receipt));
}

void Job::repay(HostId host, std::size_t cost) {
  std::uint64_t& owed = owed_[host];
  owed += cost;
  if (owed < launch_.window / 4) return;
  office_.messenger.send(Name::agent(host),
                         wire::OutputCredit{launch_.job, std::exchange(owed, 0)});
}

void Job::lift_window() {
  constexpr std::uint64_t endless = std::uint64_t{1} << 56;
  office_.messenger.multicast(hosts_, wire::OutputCredit{launch_.job, endless});
  taps_.drop_all();
}

}  // namespace muster::core
