#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>

#include "agent/tree/greeting.hpp"
#include "agent/tree/launcher.hpp"
#include "agent/tree/lobby.hpp"
#include "agent/tree/transcript.hpp"
#include "base/text.hpp"
#include "os/self.hpp"
#include "plan/host_list.hpp"

namespace muster::agent {
namespace {

constexpr std::string_view end_mark = "<muster:ended> ";

// Each task. It ends with one line that names its node, for srun says nothing until all have ended.
// It outlasts signals, or Slurm would kill the agent before that had cleaned up.
constexpr const char* task_script = R"(trap : HUP INT TERM
words="it has no Muster at $1, nor on its PATH"
for m in "$1" muster; do
  command -v "$m" >/dev/null || continue
  words=$("$m" --as-agent "$2" 2>&1 >/dev/null); break
done
set -f; echo "$0$SLURMD_NODENAME" $words)";

// srun takes these for options. They describe the user's tasks, not one agent for each node.
Environment srun_environment() {
  constexpr std::array<std::string_view, 14> shaping{
      "SLURM_CPUS_PER_",  "SRUN_CPUS_PER_",  "SLURM_NTASKS",       "SLURM_NPROCS",
      "SLURM_CPU_BIND",   "SLURM_MEM_BIND",  "SLURM_GPU_BIND",     "SLURM_GPUS_PER_TASK",
      "SLURM_TRES_PER_T", "SLURM_TRES_BIND", "SLURM_DISTRIBUTION", "SLURM_HOSTFILE",
      "SLURM_LABELIO",    "SLURM_EXACT"};
  Environment environment = os::current_environment();
  std::erase_if(environment, [&](const auto& entry) {
    return std::ranges::any_of(shaping,
                               [&](auto prefix) { return entry.first.starts_with(prefix); });
  });
  // As variables, which a Slurm that is too old for the options passes over.
  environment["SLURM_OVERLAP"] = environment["SLURM_WHOLE"] = "1";
  return environment;
}

os::Command srun(const wire::Welcome& welcome, std::size_t count) {
  // If srun alone is killed, its helper kills the agents before they can clean up. So that is left
  // to the guard, which kills both at once.
  os::Command command{.environment = srun_environment(), .dies_with_parent = false};
  command.path = os::find_program("srun", command.environment, "");
  command.environment[greeting::welcome_variable] = greeting::pack(welcome);
  command.argv = {"srun",
                  fmt::format("--nodes={}", count),
                  fmt::format("--ntasks={}", count),
                  "--ntasks-per-node=1",
                  "--nodelist=" + welcome.host_list,
                  "--job-name=muster",
                  "--mpi=none",
                  "--cpu-bind=none",
                  "--export=ALL",
                  "--input=none",
                  "--output=all",
                  "--chdir=/",
                  "--no-kill",
                  "--kill-on-bad-exit=0",
                  "--wait=0"};
  const auto& extra = welcome.start.srun_arguments;
  command.argv.insert(command.argv.end(), extra.begin(), extra.end());
  command.argv.insert(command.argv.end(), {"/bin/sh", "-c", task_script, std::string(end_mark),
                                           welcome.start.agent_path, greeting::edition()});
  return command;
}

class SlurmLauncher final : public Launcher {
 public:
  SlurmLauncher(const Context& context, Events events)
      : context_(context),
        events_(std::move(events)),
        summons_(context.messenger.serve<wire::Summon>([this](wire::Summon summon, auto parent) {
          const auto task = tasks_.find(summon.host);
          if (task == tasks_.end()) return;
          task->second.summons.emplace(std::move(summon.contact), std::move(parent));
          steer(summon.host);
        })) {}

  void expect(const wire::Grow& grow, const wire::Welcome& blank) override {
    wire::Welcome welcome = blank;
    Step& step = steps_.emplace_back();
    std::vector<std::string_view> names;
    for (const plan::HostEntry& entry : grow.hosts) {
      tasks_[step.hosts[entry.name] = grow.first + names.size()];
      names.emplace_back(entry.name);
    }
    unsettled_ += names.size();
    welcome.host = grow.first;
    welcome.host_list = plan::compress_hosts(names);
    try {
      if (!lobby_)
        lobby_.emplace(context_.loop, welcome.start,
                       std::bind_front(&SlurmLauncher::arrived, this));
      welcome.contact = lobby_->uri();
      run(step, srun(welcome, names.size()));
    } catch (const Error& error) {
      for (const auto& [name, host] : step.hosts) task_ended(host, error.what());
    }
  }

  void start(const Targets& targets, wire::Welcome /*welcome*/) override {
    for (const auto& [host, entry] : targets) {
      children_.insert(host);
      steer_soon(host);
    }
  }

  void drop(HostId host) override {
    troubled_ = troubled_ || !tasks_.at(host).end;
    children_.erase(host);
  }

  void close() override {
    lobby_.reset();
    for (auto& [host, task] : tasks_) task.caller.reset();
  }

  // srun may never hear from a host that was given up.
  [[nodiscard]] bool busy() const override {
    const auto running = [](const Step& step) { return step.srun && step.srun->running(); };
    return !children_.empty() || (!troubled_ && std::ranges::any_of(steps_, running));
  }

 private:
  struct Step {
    std::map<std::string, HostId, std::less<>> hosts;
    std::unique_ptr<Transcript> transcript;
    std::unique_ptr<os::Child> srun;
  };

  struct Task {
    std::unique_ptr<link::Stream> caller;  // It waits to be told who its parent is.
    std::optional<std::pair<std::string, core::Responder<wire::Summon>>> summons;
    bool sent_on = false;
    std::optional<std::string> end;
  };

  void run(Step& step, os::Command command) {
    os::Pipe output = os::make_pipe();
    const os::Fd nothing = os::open_null();
    command.descriptors = {{nothing.get(), STDIN_FILENO},
                           {output.writer.get(), STDOUT_FILENO},
                           {output.writer.get(), STDERR_FILENO}};
    step.transcript =
        std::make_unique<Transcript>(context_.loop, std::move(output.reader),
                                     [this, &step](auto line) { return heard(step, line); });
    step.srun = context_.children.start(command);
    step.srun->on_exit([this, &step](const os::Exit& exit) {
      const std::string words = step.transcript->take();
      for (const auto& [name, host] : step.hosts) {
        task_ended(host, words.empty() ? "srun " + describe_exit(exit) : words);
      }
    });
  }

  bool heard(const Step& step, std::string_view line) {
    const auto mark = line.find(end_mark);
    if (mark == std::string_view::npos) return false;
    line.remove_prefix(mark + end_mark.size());
    const std::string_view name = line.substr(0, line.find(' '));
    const auto host = step.hosts.find(name);
    if (host == step.hosts.end()) return false;
    const std::string_view words = trim(line.substr(name.size()));
    task_ended(host->second, words.empty() ? "its agent exited" : std::string(words));
    return true;
  }

  void task_ended(HostId host, const std::string& cause) {
    Task& task = tasks_.at(host);
    if (!task.end) task.end = cause;
    steer_soon(host);
  }

  void arrived(HostId host, std::unique_ptr<link::Stream> stream) {
    const auto task = tasks_.find(host);
    if (task == tasks_.end()) return;
    // It could not reach that parent, which will hand it back.
    if (task->second.sent_on) task->second.summons.reset();
    task->second.caller = std::move(stream);
    steer(host);
  }

  void steer_soon(HostId host) {
    context_.loop.post(lifetime_.guard([this, host] { steer(host); }));
  }

  void steer(HostId host) {
    Task& task = tasks_.at(host);
    if (task.end) {
      if (task.summons) task.summons->second.fail({.message = *task.end});
      if (!children_.contains(host)) return;
      children_.erase(host);
      events_.ended(host, *task.end, core::Tree::Retry::no);
    } else if (task.caller && children_.contains(host)) {
      Lobby::direct(*task.caller, 0, "");
      events_.connected(host, std::move(task.caller));
      if (--unsettled_ == 0) lobby_.reset();
    } else if (task.caller && task.summons) {
      Lobby::direct(*std::exchange(task.caller, nullptr), task.summons->second.asker().rank,
                    task.summons->first);
      task.sent_on = true;
    }
  }

  const Context& context_;
  Events events_;
  std::list<Step> steps_;
  std::map<HostId, Task> tasks_;
  std::optional<Lobby> lobby_;
  std::size_t unsettled_ = 0;  // Agents that may yet call the head.
  IdSet children_;             // The head's own, until they end.
  bool troubled_ = false;
  Handle summons_;
  Lifetime lifetime_;
};

class Summoner final : public Launcher {
 public:
  Summoner(const Context& context, Events events) : context_(context), events_(std::move(events)) {}

  void start(const Targets& targets, wire::Welcome welcome) override {
    for (const auto& [host, entry] : targets) {
      context_.messenger.request(Name::head(), wire::Summon{host, welcome.contact},
                                 lifetime_.guard([this, host = host](const auto& answer) {
                                   events_.ended(host, answer.failure().message,
                                                 core::Tree::Retry::no);
                                 }));
    }
  }
  void drop(HostId /*host*/) override {}
  [[nodiscard]] bool busy() const override { return false; }

 private:
  const Context& context_;
  Events events_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Launcher> make_slurm_launcher(const Context& context, Launcher::Events events) {
  return std::make_unique<SlurmLauncher>(context, std::move(events));
}

std::unique_ptr<Launcher> make_summoner(const Context& context, Launcher::Events events) {
  return std::make_unique<Summoner>(context, std::move(events));
}

}  // namespace muster::agent
