#include <unistd.h>

#include <algorithm>
#include <list>
#include <map>

#include "agent/tree/launcher.hpp"
#include "agent/tree/lobby.hpp"
#include "agent/tree/srun.hpp"
#include "agent/tree/transcript.hpp"
#include "base/text.hpp"
#include "plan/host_list.hpp"

namespace muster::agent {
namespace {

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
        task_ended(host, words.empty() ? "srun " + describe_exit(exit.code, exit.signal) : words);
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

}  // namespace

std::unique_ptr<Launcher> make_slurm_launcher(const Context& context, Launcher::Events events) {
  return std::make_unique<SlurmLauncher>(context, std::move(events));
}

}  // namespace muster::agent
