#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>

#include "agent/tree/greeting.hpp"
#include "agent/tree/launcher.hpp"
#include "agent/tree/transcript.hpp"
#include "base/text.hpp"
#include "os/self.hpp"
#include "plan/host_list.hpp"

namespace muster::agent {
namespace {

constexpr std::string_view task_ended = "<muster:ended> ";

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

class SlurmLauncher final : public Launcher {
 public:
  SlurmLauncher(const Context& context, Events events)
      : context_(context), events_(std::move(events)) {}

  void start(const Targets& targets, wire::Welcome welcome) override {
    std::vector<std::string_view> names;
    for (const auto& [host, entry] : targets) names.emplace_back(entry.name);
    welcome.host = targets.front().host;
    welcome.host_list = plan::compress_hosts(names);

    os::Command command = srun(welcome, names.size());
    os::Pipe output = os::make_pipe();
    const os::Fd nothing(os::check(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));
    command.descriptors = {{nothing.get(), STDIN_FILENO},
                           {output.writer.get(), STDOUT_FILENO},
                           {output.writer.get(), STDERR_FILENO}};
    auto child = context_.children.start(command);

    Step& step = steps_.emplace_back();
    for (const auto& [host, entry] : targets) step.hosts[entry.name] = host;
    step.transcript =
        std::make_unique<Transcript>(context_.loop, std::move(output.reader),
                                     [this, &step](auto line) { return heard(step, line); });
    step.srun = std::move(child);
    step.srun->on_exit([this, &step](const os::Exit& exit) {
      const std::string words = step.transcript->take();
      for (const auto& [name, host] : step.hosts) {
        report(host, words.empty() ? "srun " + describe_exit(exit) : words);
      }
    });
    live_.insert(IdSet::span(welcome.host, names.size()));
  }

  void drop(HostId host) override {
    if (live_.contains(host)) troubled_ = true;
    live_.erase(host);
  }

  // srun may never hear from a host that was given up.
  [[nodiscard]] bool busy() const override {
    const auto running = [](const Step& step) { return step.srun->running(); };
    return !live_.empty() || (!troubled_ && std::ranges::any_of(steps_, running));
  }

 private:
  struct Step {
    std::map<std::string, HostId, std::less<>> hosts;
    std::unique_ptr<Transcript> transcript;
    std::unique_ptr<os::Child> srun;
  };

  static os::Command srun(const wire::Welcome& welcome, std::size_t count) {
    os::Command command{.environment = srun_environment()};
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
    command.argv.insert(command.argv.end(), {"/bin/sh", "-c", task_script, std::string(task_ended),
                                             welcome.start.agent_path, greeting::edition()});
    return command;
  }

  bool heard(const Step& step, std::string_view line) {
    const auto mark = line.find(task_ended);
    if (mark == std::string_view::npos) return false;
    line.remove_prefix(mark + task_ended.size());
    const std::string_view name = line.substr(0, line.find(' '));
    const auto host = step.hosts.find(name);
    if (host == step.hosts.end()) return false;
    const std::string_view words = trim(line.substr(name.size()));
    report(host->second, words.empty() ? "its agent exited" : std::string(words));
    return true;
  }

  void report(HostId host, const std::string& cause) {
    context_.loop.post(lifetime_.guard([this, host, cause] {
      if (!live_.contains(host)) return;
      live_.erase(host);
      events_.ended(host, cause, core::Tree::Retry::no);
    }));
  }

  const Context& context_;
  Events events_;
  std::list<Step> steps_;
  IdSet live_;
  bool troubled_ = false;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Launcher> make_slurm_launcher(const Context& context, Launcher::Events events) {
  return std::make_unique<SlurmLauncher>(context, std::move(events));
}

}  // namespace muster::agent
