#include "core/crew/rank_environment.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace muster::core {
namespace {

using namespace std::string_view_literals;

constexpr std::array identity_prefixes{
    "PMI_"sv,      "PMIX_SERVER_"sv, "PMIX_DSTORE_"sv,       "OMPI_COMM_WORLD_"sv,
    "OMPI_APP_"sv, "OMPI_MCA_ess"sv, "OMPI_MCA_orte_ess_"sv, "MUSTER_LOCAL_"sv,
    "MPI_LOCAL"sv,
};

constexpr std::array identity_names{
    "MUSTER_JOB"sv,
    "MUSTER_RANK"sv,
    "MUSTER_SIZE"sv,
    "MUSTER_NODE_ID"sv,
    "MUSTER_APPNUM"sv,
    "MUSTER_ATTEMPT"sv,
    "HYDI_CONTROL_FD"sv,
    "PMIX_NAMESPACE"sv,
    "PMIX_RANK"sv,
    "PMIX_ID"sv,
    "PMIX_HOSTNAME"sv,
    "PMIX_VERSION"sv,
    "PMIX_SECURITY_MODE"sv,
    "PMIX_PTL_MODULE"sv,
    "PMIX_GDS_MODULE"sv,
    "PMIX_BFROP_BUFFER_TYPE"sv,
    "PMIX_SYSTEM_TMPDIR"sv,
    "OMPI_ARGV"sv,
    "OMPI_COMMAND"sv,
    "OMPI_FILE_LOCATION"sv,
    "OMPI_FIRST_RANKS"sv,
    "OMPI_NUM_APP_CTX"sv,
    "OMPI_PARENT_PORT"sv,
    "OMPI_UNIVERSE_SIZE"sv,
    "OMPI_WORLD_SIZE"sv,
    "OMPI_WORLD_LOCAL_SIZE"sv,
    "OMPI_MCA_pmix"sv,
    "OMPI_MCA_initial_wdir"sv,
    "OMPI_MCA_num_procs"sv,
    "OMPI_MCA_orte_app_num"sv,
    "OMPI_MCA_orte_bound_at_launch"sv,
    "OMPI_MCA_orte_hnp_uri"sv,
    "OMPI_MCA_orte_jobfam_session_dir"sv,
    "OMPI_MCA_orte_launch"sv,
    "OMPI_MCA_orte_local_daemon_uri"sv,
    "OMPI_MCA_orte_num_nodes"sv,
    "OMPI_MCA_orte_precondition_transports"sv,
    "OMPI_MCA_orte_top_session_dir"sv,
};

// Sets one number under its name in each family of variables that the job gets.
class Exporter {
 public:
  struct Names {
    const char* muster = nullptr;
    const char* ompi = nullptr;
    const char* hydra = nullptr;
    const char* torch = nullptr;
  };

  Exporter(const wire::JobSpec& spec, Environment& environment)
      : spec_(spec), environment_(environment) {}

  void operator()(std::size_t number, Names names) const {
    set(names.muster, number, true);
    set(names.ompi, number, spec_.personality != wire::Personality::hydra);
    set(names.hydra, number, spec_.personality != wire::Personality::ompi);
    set(names.torch, number, spec_.torch);
  }

 private:
  void set(const char* name, std::size_t number, bool wanted) const {
    if (name != nullptr && wanted) environment_[name] = std::to_string(number);
  }

  const wire::JobSpec& spec_;
  Environment& environment_;
};

}  // namespace

void forget_outer_job(Environment& environment) {
  // A user may set these too, so they go only where an outer Muster must have.
  if (environment.contains("MUSTER_JOB")) {
    for (const char* name : {"OMPI_MCA_schizo", "OMPI_MCA_mpi_oversubscribe",
                             "OMPI_MCA_orte_cpu_type", "OMPI_MCA_mpi_ft_enable"}) {
      environment.erase(name);
    }
    std::erase_if(environment, [](const auto& entry) {
      return entry.first.ends_with("_backing_directory") &&
             entry.second.find("/muster-") != std::string::npos;
    });
  }
  std::erase_if(environment, [](const auto& entry) {
    const std::string_view name = entry.first;
    return std::ranges::find(identity_names, name) != identity_names.end() ||
           std::ranges::any_of(identity_prefixes,
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
  });
}

Environment app_environment(const wire::Launch& launch, std::uint32_t app, plan::Node node,
                            std::size_t local_size) {
  const plan::App& section = launch.spec.apps[app];
  Environment environment = launch.spec.environment.unpack();
  for (const std::string& name : section.hidden) environment.erase(name);
  if (environment.contains("PWD")) environment["PWD"] = section.directory;
  if (launch.spec.torch) {
    environment.try_emplace("MASTER_ADDR", launch.torch_address);
    environment.try_emplace("MASTER_PORT", std::to_string(launch.torch_port));
  }
  for (const auto& [name, value] : section.environment) environment[name] = value;

  const Exporter set(launch.spec, environment);
  environment["MUSTER_JOB"] = launch.label;
  set(launch.plan.size(), {"MUSTER_SIZE", "OMPI_COMM_WORLD_SIZE", nullptr, "WORLD_SIZE"});
  set(local_size,
      {"MUSTER_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "LOCAL_WORLD_SIZE"});
  set(node, {.muster = "MUSTER_NODE_ID", .torch = "GROUP_RANK"});
  set(app, {.muster = "MUSTER_APPNUM"});
  set(launch.attempt, {.muster = "MUSTER_ATTEMPT"});
  set(launch.plan.universe, {.ompi = "OMPI_UNIVERSE_SIZE"});
  return environment;
}

Environment rank_environment(const wire::Launch& launch, Rank rank, std::size_t local) {
  Environment environment;
  const Exporter set(launch.spec, environment);
  set(rank, {"MUSTER_RANK", "OMPI_COMM_WORLD_RANK", nullptr, "RANK"});
  set(local, {"MUSTER_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "LOCAL_RANK"});
  set(local, {.ompi = "OMPI_COMM_WORLD_NODE_RANK"});
  return environment;
}

}  // namespace muster::core
