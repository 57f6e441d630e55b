#include "agent/tree/host_variables.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <span>

#include "os/self.hpp"

namespace muster::agent {
namespace {

// docs/clusters.md lists these.
constexpr std::array login_variables{"DBUS_SESSION_BUS_ADDRESS",
                                     "DISPLAY",
                                     "KRB5CCNAME",
                                     "SSH_AGENT_PID",
                                     "SSH_AUTH_SOCK",
                                     "SSH_CLIENT",
                                     "SSH_CONNECTION",
                                     "SSH_TTY",
                                     "XAUTHORITY",
                                     "XDG_RUNTIME_DIR",
                                     "XDG_SESSION_ID",
                                     "PBS_NODENUM",
                                     "PBS_VNODENUM",
                                     "PBS_TASKNUM",
                                     "SLURMD_NODENAME",
                                     "SLURM_CPUS_ON_NODE",
                                     "SLURM_GPUS_ON_NODE",
                                     "SLURM_TOPOLOGY_ADDR",
                                     "SLURM_TASK_PID",
                                     "SLURM_GTIDS"};
constexpr std::array account_variables{"HOME", "LOGNAME", "MAIL", "SHELL", "USER"};
constexpr std::array gpu_variables{"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                   "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                   "ZE_AFFINITY_MASK"};

class HostVariables final : public JobHooks {
 public:
  HostVariables(const Context& context, const LocalJob& job) : context_(context), job_(job) {}

  void prepare_app(std::uint32_t app, const std::string& /*program*/,
                   Environment& environment) override {
    if (context_.is_head()) return;
    // What the command line sets stands.
    const plan::App& section = job_.launch.spec.apps[app];
    const auto set = [&](const char* name, const char* value) {
      if (section.environment.contains(name) || !environment.contains(name)) return;
      environment.erase(name);
      if (value != nullptr) environment[name] = value;
    };
    const auto localize = [&](std::span<const char* const> names) {
      for (const char* name : names) set(name, std::getenv(name));
    };

    localize(login_variables);
    for (const char* name : {"HOST", "HOSTNAME"}) set(name, os::host_name().c_str());
    const char* const user = std::getenv("USER");
    if (user != nullptr && lookup(environment, "USER") != user) localize(account_variables);
    const auto temporary = lookup(environment, "TMPDIR");
    if (temporary && ::access(temporary->c_str(), W_OK) < 0) set("TMPDIR", std::getenv("TMPDIR"));
    if (context_.pool.start.starter == wire::StartSpec::Starter::slurm) {
      localize(gpu_variables);
      environment.merge(gpu_choice());
    }
  }

  // A batch script is task 0 of 1. Programs that look here first must not all take that for theirs.
  void prepare_rank(std::size_t local, os::Command& command) override {
    if (!job_.launch.spec.environment.find("SLURM_PROCID")) return;
    const plan::Plan& plan = job_.launch.plan;
    const Environment& own = job_.launch.spec.apps[plan.app_of(job_.ranks[local])].environment;
    const auto set = [&](const char* name, std::size_t number) {
      if (!own.contains(name)) command.environment[name] = std::to_string(number);
    };
    set("SLURM_PROCID", job_.ranks[local]);
    set("SLURM_LOCALID", local);
    set("SLURM_NODEID", job_.node);
    set("SLURM_NTASKS", plan.size());
    set("SLURM_NPROCS", plan.size());
  }

 private:
  const Context& context_;
  const LocalJob& job_;
};

}  // namespace

Environment gpu_choice() {
  Environment choice;
  for (const char* name : gpu_variables) {
    if (const char* const value = std::getenv(name)) choice[name] = value;
  }
  return choice;
}

std::unique_ptr<JobHooks> localize_environment(const Context& context, const LocalJob& job) {
  if (context.is_head() && !job.launch.spec.environment.find("SLURM_PROCID")) return nullptr;
  return std::make_unique<HostVariables>(context, job);
}

}  // namespace muster::agent
