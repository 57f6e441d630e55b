#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/ranks/local_machine.hpp"
#include "agent/ranks/rank_commands.hpp"
#include "agent/ranks/rank_input.hpp"
#include "agent/ranks/rank_output.hpp"
#include "agent/ranks/sweep.hpp"

namespace muster::agent {

// One job's processes on this host: they are started, waited for, and swept up after.
class RunningJob final : public core::Ranks {
 public:
  RunningJob(LocalMachine& machine, wire::Launch launch, core::Crew& crew);
  RunningJob(const RunningJob&) = delete;
  RunningJob& operator=(const RunningJob&) = delete;
  ~RunningJob() override;

  [[nodiscard]] IdSet dying() const override;
  void signal(int signal, bool ending) override;
  void resume_output() override { output_.resume(); }
  void feed(Bytes input) override { input_.feed(std::move(input)); }
  void peers_failed(const wire::RanksFailed& failed) override;
  void retire(bool clean, std::function<void()> gone) override;

 private:
  // Runs a step of the start later. If it throws, the job fails.
  void step(std::function<void()> task);
  void await_hooks(std::size_t next);
  void start_some();
  os::Command command_for(std::size_t local, std::vector<os::Fd>& ends);
  void adopt(std::size_t local, std::unique_ptr<os::Child> child);
  void exited(std::size_t local, const os::Exit& exit);
  void report_exit(std::size_t local, const os::Exit& exit, std::size_t next_hook);
  void wind_down();
  void sweep(std::function<void()> swept);

  LocalMachine& machine_;
  const Context& context_;
  core::Crew& crew_;
  LocalJob job_;
  std::vector<std::unique_ptr<JobHooks>> hooks_;
  std::optional<RankCommands> commands_;
  IdSet culprits_;  // The ranks that the step under way concerns; none stands for all.
  RankOutput output_;
  RankInput input_;
  std::shared_ptr<os::Fd> direct_input_;

  std::vector<std::unique_ptr<os::Child>> children_;  // By local rank; null unless running.
  std::map<pid_t, int> groups_;                       // As in Sweep::Target.
  std::size_t next_ = 0;                              // The local rank to start next.
  std::size_t running_ = 0;
  bool starting_ = true;
  bool ending_ = false;
  bool killed_ = false;
  bool suspended_ = false;
  bool wound_down_ = false;
  bool swept_ = false;
  Handle resume_;
  std::unique_ptr<Sweep> sweep_;
  std::function<void()> gone_;
  Lifetime lifetime_;
};

}  // namespace muster::agent
