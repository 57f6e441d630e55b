#include "agent/pmix/variables.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "pmix/job_name.hpp"

namespace muster::agent {
namespace {

// Open MPI 4 reads MPI_INFO_ENV from these. Open MPI 5 asks PMIx.
void describe_for_open_mpi4(const wire::Launch& launch, std::uint32_t app,
                            Environment& environment) {
  // Linux refuses a variable past 128 KiB, and an MPI info value is far shorter than this.
  constexpr std::size_t longest = 4096;
  const plan::App& section = launch.spec.apps[app];
  std::vector<std::string> sizes;
  std::vector<std::string> firsts;
  Rank first = 0;
  for (const std::uint32_t size : launch.plan.app_sizes) {
    sizes.push_back(std::to_string(size));
    firsts.push_back(std::to_string(std::exchange(first, first + size)));
  }
  environment["OMPI_COMMAND"] = section.argv.front();
  environment["OMPI_ARGV"] =
      join({section.argv.begin() + 1, section.argv.end()}, " ").substr(0, longest);
  environment["OMPI_NUM_APP_CTX"] = std::to_string(sizes.size());
  environment["OMPI_APP_CTX_NUM_PROCS"] = join(sizes, " ").substr(0, longest);
  environment["OMPI_FIRST_RANKS"] = join(firsts, " ").substr(0, longest);
  environment["OMPI_MCA_initial_wdir"] = section.directory;
}

void add_for_open_mpi(const LocalJob& job, const Folders& folders, Environment& environment) {
  const wire::Launch& launch = job.launch;
  // With this, Open MPI 4 knows that it was launched, and sends its help messages to be merged. It
  // never goes to the address.
  environment["OMPI_MCA_orte_local_daemon_uri"] = "0.0;muster";
  environment["OMPI_MCA_ess"] = "pmi";
  environment["OMPI_MCA_orte_bound_at_launch"] = "1";
  // Omni-Path's key, which must be the same in jobs that are to connect.
  const std::hash<std::string> hash;
  const std::string family = pmix::JobName::of(launch).family_text();
  environment["OMPI_MCA_orte_precondition_transports"] =
      fmt::format("{:016x}-{:016x}", hash(family), hash(family + "+"));
  environment["OMPI_MCA_mpi_oversubscribe"] = job.seating.oversubscribed ? "1" : "0";
  if (launch.spec.tolerance == wire::Tolerance::ulfm) environment["OMPI_MCA_mpi_ft_enable"] = "1";
  // There, the files of two jobs can't clash, and none is left behind.
  for (const char* const part : {"btl_vader", "btl_sm", "osc_sm", "osc_rdma", "osc_ucx"}) {
    std::string& folder = environment[fmt::format("OMPI_MCA_{}_backing_directory", part)];
    const bool inherited = folder.find("/muster-") != std::string::npos;
    if (folder.empty() || inherited) folder = folders.path(Folders::In::shared_memory, launch.job);
  }
}

}  // namespace

void add_pmix_variables(const LocalJob& job, std::uint32_t app, const std::string& host_name,
                        const std::string& uri, const Folders& folders, Environment& environment) {
  // A client speaks the newest of these protocols that it knows.
  for (const char* const version : {"2", "21", "3", "4", "41"}) {
    environment[std::string("PMIX_SERVER_URI") + version] = uri;
  }
  environment["PMIX_NAMESPACE"] = pmix::JobName::of(job.launch).text();
  environment["PMIX_HOSTNAME"] = host_name;
  environment["PMIX_SECURITY_MODE"] = "native";
  environment["PMIX_GDS_MODULE"] = "hash";
  environment["PMIX_BFROP_BUFFER_TYPE"] = "PMIX_BFROP_BUFFER_NON_DESC";
  if (job.launch.spec.personality == wire::Personality::hydra) return;
  add_for_open_mpi(job, folders, environment);
  describe_for_open_mpi4(job.launch, app, environment);
}

}  // namespace muster::agent
