#include "agent/ranks/inspector.hpp"

#include <algorithm>
#include <array>

#include "core/tools/survey.hpp"
#include "os/processes.hpp"

namespace muster::agent {
namespace {

// What runs on this host at one moment.
class ProcessTable {
 public:
  ProcessTable() : all_(os::all_processes()) {
    for (const os::ProcessInfo& process : all_) {
      by_pid_[process.pid] = &process;
      by_parent_.emplace(process.parent, &process);
    }
  }

  // The process that does a rank's work, behind any scripts that merely wait for it.
  [[nodiscard]] const os::ProcessInfo* worker(pid_t rank) const {
    constexpr std::array wrappers{"sh",   "bash", "dash",    "zsh",   "ksh",   "csh",
                                  "tcsh", "time", "timeout", "flock", "xargs", "busybox"};
    const auto found = by_pid_.find(rank);
    const os::ProcessInfo* process = found == by_pid_.end() ? nullptr : found->second;
    while (process != nullptr &&
           std::ranges::find(wrappers, os::program_name(process->pid)) != wrappers.end()) {
      const auto [first, last] = by_parent_.equal_range(process->pid);
      if (first == last) break;
      process = std::max_element(first, last, [](const auto& one, const auto& other) {
                  return one.second->cpu < other.second->cpu;
                })->second;
    }
    return process;
  }

  void add_usage(pid_t rank, wire::RankSummary& summary) const {
    for (std::vector<pid_t> left{rank}; !left.empty();) {
      const os::ProcessInfo& process = *by_pid_.at(left.back());
      left.pop_back();
      summary.cpu += process.cpu;
      summary.resident_bytes += process.resident_bytes;
      for (auto [child, last] = by_parent_.equal_range(process.pid); child != last; ++child) {
        left.push_back(child->second->pid);
      }
    }
  }

 private:
  std::vector<os::ProcessInfo> all_;
  std::map<pid_t, const os::ProcessInfo*> by_pid_;
  std::multimap<pid_t, const os::ProcessInfo*> by_parent_;
};

const char* describe_state(char state) {
  if (state == 'R') return "running";
  if (state == 'D') return "waiting";
  if (state == 'T' || state == 't') return "stopped";
  return state == 'Z' ? "exited" : "sleeping";
}

}  // namespace

Inspector::Inspector(const Context& context, const LocalMachine& machine)
    : machine_(machine), sampler_(context.loop, context.children) {
  handlers_.push_back(core::serve_survey<wire::ListRanks>(
      context.messenger,
      [this](const wire::ListRanks& question, const auto& add) { add(list(question.job)); }));
  handlers_.push_back(core::serve_survey<wire::SampleStacks>(
      context.messenger,
      [this](const wire::SampleStacks& question, const auto& add) { sample(question, add); }));
}

wire::ListRanks::Reply Inspector::list(JobId job) const {
  wire::ListRanks::Reply reply;
  const LocalJob* const here = machine_.find(job);
  if (here == nullptr) return reply;
  const ProcessTable table;
  for (std::size_t local = 0; local < here->ranks.size(); ++local) {
    const os::ProcessInfo* const worker = table.worker(here->pids[local]);
    if (worker == nullptr) continue;
    table.add_usage(here->pids[local], reply.ranks.emplace_back(wire::RankSummary{
                                           .rank = here->ranks[local],
                                           .pid = here->pids[local],
                                           .state = describe_state(worker->state),
                                           .cpus = here->seating.seats[local].cpus}));
  }
  return reply;
}

void Inspector::sample(const wire::SampleStacks& question,
                       const std::function<void(const wire::SampleStacks::Reply&)>& answer) {
  const LocalJob* const here = machine_.find(question.job);
  if (here == nullptr) return;
  const ProcessTable table;
  wire::SampleStacks::Reply reply;
  std::map<pid_t, Rank> ranks;
  std::vector<pid_t> pids;
  for (std::size_t local = 0; local < here->ranks.size(); ++local) {
    if (const os::ProcessInfo* const worker = table.worker(here->pids[local])) {
      ranks[pids.emplace_back(worker->pid)] = here->ranks[local];
    } else {
      reply.stacks[{"(exited)"}].insert(here->ranks[local]);
    }
  }
  sampler_.sample(std::move(pids), question.patience,
                  [reply, ranks, answer](const auto& stacks) mutable {
                    for (const auto& [pid, stack] : stacks) reply.stacks[stack].insert(ranks[pid]);
                    answer(reply);
                  });
}

}  // namespace muster::agent
