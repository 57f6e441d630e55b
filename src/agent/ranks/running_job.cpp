#include "agent/ranks/running_job.hpp"

#include <algorithm>
#include <csignal>

#include "os/processes.hpp"

namespace muster::agent {
namespace {

// Between so many starts, the agent sees to signals, output and wire-up.
constexpr std::size_t starts_at_once = 32;

bool reads_input(const wire::InputSpec& input, Rank rank) {
  return input.to == wire::InputSpec::To::all ||
         (input.to == wire::InputSpec::To::rank && input.rank == rank);
}

}  // namespace

RunningJob::RunningJob(LocalMachine& machine, wire::Launch launch, core::Crew& crew)
    : machine_(machine),
      context_(machine.context_),
      crew_(crew),
      job_{.launch = std::move(launch), .ranks = crew.ranks()},
      output_(context_.loop, crew.output(), job_.launch.terminal),
      input_(context_.loop, crew),
      children_(job_.ranks.size()) {
  job_.node = job_.launch.plan.node_at(context_.host()).value();
  job_.pids.resize(job_.ranks.size());
  job_.seating = job_.launch.plan.seating_of(job_.node);
  if (job_.launch.direct_input) {
    direct_input_ = machine.inputs_[job_.launch.family].lock();
  } else {
    for (const Rank rank : job_.ranks) {
      if (reads_input(job_.launch.spec.input, rank)) input_.expect(rank);
    }
  }
  // Each has two pipes and a socket for wire-up; both ends are open while it starts.
  const std::size_t each = job_.launch.spec.input.to == wire::InputSpec::To::all ? 4 : 3;
  check_descriptor_limit(each * (children_.size() + std::min(children_.size(), starts_at_once)));
  for (const auto& feature : machine.features_) {
    if (auto hooks = feature->join(job_)) hooks_.push_back(std::move(hooks));
  }
  machine.jobs_[job_.launch.job] = &job_;
  step([this] { await_hooks(0); });
}

RunningJob::~RunningJob() {
  machine_.jobs_.erase(job_.launch.job);
  while (!hooks_.empty()) hooks_.pop_back();
  context_.folders.remove(job_.launch.job);
}

void RunningJob::step(std::function<void()> task) {
  context_.loop.post(lifetime_.guard([this, task = std::move(task)] {
    try {
      if (starting_) task();
    } catch (const Error& error) {
      crew_.fault(culprits_, error.status(), std::string("could not start: ") + error.what());
      starting_ = false;
    }
    wind_down();
  }));
}

void RunningJob::await_hooks(std::size_t next) {
  if (next < hooks_.size()) {
    hooks_[next]->before_start(
        lifetime_.guard([this, next] { step([this, next] { await_hooks(next + 1); }); }));
    return;
  }
  commands_.emplace(job_, hooks_, culprits_);
  start_some();
}

void RunningJob::start_some() {
  if (suspended_) return;
  const std::size_t first = next_;
  const std::size_t count = std::min(starts_at_once, children_.size() - first);
  std::vector<os::Fd> ends;
  std::vector<os::Command> commands;
  commands.reserve(count);
  for (std::size_t local = first; local < first + count; ++local) {
    commands.push_back(command_for(local, ends));
  }
  auto started = context_.children.start_all(commands);
  next_ += count;

  std::optional<std::size_t> failed;
  for (std::size_t index = 0; index < count; ++index) {
    if (started[index].child) {
      adopt(first + index, std::move(started[index].child));
    } else {
      failed = failed.value_or(index);
      culprits_.insert(job_.ranks[first + index]);
    }
    for (const auto& hook : hooks_) hook->rank_started(first + index);
  }
  if (failed) throw start_error(commands[*failed], started[*failed].spawned);
  starting_ = next_ < children_.size();
  // A timer, not a posted task: those would all run before any descriptor is looked at.
  if (starting_) resume_ = context_.loop.after({}, [this] { step([this] { start_some(); }); });
}

os::Command RunningJob::command_for(std::size_t local, std::vector<os::Fd>& ends) {
  const Rank rank = job_.ranks[local];
  const auto keep = [&](os::Fd end) { return ends.emplace_back(std::move(end)).get(); };
  int in = machine_.no_input_.get();
  if (input_.expects(rank)) {
    in = keep(input_.open(rank));
  } else if (direct_input_ && reads_input(job_.launch.spec.input, rank)) {
    in = direct_input_->get();
  }
  const int out = keep(output_.open(rank, wire::Stream::out));
  const int err =
      job_.launch.spec.output.merge_stderr ? out : keep(output_.open(rank, wire::Stream::err));
  return commands_.value().command(local, {in, out, err});
}

void RunningJob::adopt(std::size_t local, std::unique_ptr<os::Child> child) {
  if (job_.launch.hold) child->signal(SIGSTOP);
  child->on_exit([this, local](const os::Exit& exit) { exited(local, exit); });
  job_.pids[local] = child->pid();
  groups_[child->pid()] = 0;
  crew_.started(local, child->pid());
  children_[local] = std::move(child);
  ++running_;
}

void RunningJob::exited(std::size_t local, const os::Exit& exit) {
  children_[local].reset();
  job_.pids[local] = 0;
  input_.close(job_.ranks[local]);
  for (const auto& hook : hooks_) hook->rank_ended(local);
  const bool unfinalized = exit.code == 0 && exit.signal == 0 &&
                           (!ending_ || crew_.is_early(local)) &&
                           crew_.phase(local) == wire::Phase::joined;
  report_exit(local, exit, unfinalized ? 0 : hooks_.size());
}

void RunningJob::report_exit(std::size_t local, const os::Exit& exit, std::size_t next_hook) {
  if (next_hook < hooks_.size()) {
    return hooks_[next_hook]->hear_out(
        local, lifetime_.guard([=, this] { report_exit(local, exit, next_hook + 1); }));
  }
  crew_.ended(
      local,
      {.code = exit.code, .signal = exit.signal, .cpu = exit.cpu, .peak_bytes = exit.peak_bytes});
  --running_;
  wind_down();
}

IdSet RunningJob::dying() const {
  IdSet found;
  for (std::size_t local = 0; local < next_; ++local) {
    if (!children_[local] || os::is_exiting(children_[local]->pid())) found.insert(local);
  }
  return found;
}

void RunningJob::signal(int signal, bool ending) {
  for (const auto& child : children_) {
    if (!child) continue;
    child->signal(signal);
    if (!ending) continue;
    groups_[child->pid()] = signal;
    if (signal != SIGKILL) child->signal(SIGCONT);  // One that is stopped could not act on it.
  }
  if (signal == SIGTSTP || signal == SIGSTOP) suspended_ = true;
  if (signal == SIGCONT && std::exchange(suspended_, false) && commands_ && starting_) {
    resume_ = context_.loop.after({}, [this] { step([this] { start_some(); }); });
  }
  if (!ending) return;
  ending_ = true;
  starting_ = false;
  killed_ = killed_ || signal == SIGKILL;
  if (killed_ && sweep_) sweep_->hurry();
  step([] {});
}

void RunningJob::peers_failed(const wire::RanksFailed& failed) {
  for (const auto& hook : hooks_) hook->ranks_failed(failed);
  if (job_.launch.spec.tolerance != wire::Tolerance::no_cleanup) return;
  // That is how MPICH hears of it. It would kill a process that has not begun MPI_Init.
  for (std::size_t local = 0; local < children_.size(); ++local) {
    if (children_[local] && crew_.phase(local) == wire::Phase::joined) {
      children_[local]->signal(SIGUSR1);
    }
  }
}

void RunningJob::wind_down() {
  if (starting_ || running_ > 0 || std::exchange(wound_down_, true)) return;
  const auto finish = [this] {
    gone_ ? std::exchange(gone_, nullptr)() : output_.drain([this] { crew_.done(); });
  };
  // Whether the end was clean, so that orphans may stay, is known only once all hosts are done.
  job_.launch.spec.keep_orphans && !ending_ ? finish() : sweep(finish);
}

void RunningJob::sweep(std::function<void()> swept) {
  // What a remote shell leaves, such as ssh's shared connection, is adopted as well.
  const auto alone = [this] {
    return machine_.jobs_.size() == 1 && !machine_.has_spared_ &&
           context_.messenger.router().branches().empty();
  };
  sweep_ = std::make_unique<Sweep>(context_.loop, context_.children,
                                   Sweep::Target{job_.launch.label, groups_, alone},
                                   [this, swept = std::move(swept)] {
                                     swept_ = true;
                                     swept();
                                   });
  if (killed_) sweep_->hurry();
}

void RunningJob::retire(bool clean, std::function<void()> gone) {
  output_.close_all();
  gone_ = std::move(gone);
  if (!wound_down_ || (sweep_ && !swept_)) return;
  const auto leave = [this] {
    if (gone_) std::exchange(gone_, nullptr)();
  };
  if (!swept_ && !clean) return sweep(leave);
  if (!swept_ && !context_.children.strays().empty()) machine_.has_spared_ = true;
  context_.loop.post(lifetime_.guard(leave));
}

}  // namespace muster::agent
