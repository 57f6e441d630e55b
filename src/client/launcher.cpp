#include "client/launcher.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <map>

#include "base/text.hpp"
#include "os/self.hpp"

namespace muster::client {
namespace {

class Alone final : public Launcher {
 public:
  Alone() {
    identity_ = {.launcher = "none", .job = os::random_token(16), .local_peers = IdSet{0}};
  }

  [[nodiscard]] std::size_t longest_value() const override { return std::size_t{1} << 20; }
  void put(const std::string& key, std::string_view value) override { values_[key] = value; }
  void fence() override {}
  Bytes get(Rank /*rank*/, const std::string& key) override { return values_.at(key); }

 private:
  std::map<std::string, Bytes> values_;
};

std::optional<int> inherited_socket(const Environment& environment) {
  const auto fd = parse_number<int>(muster::lookup(environment, "PMI_FD").value_or(""));
  struct stat info{};
  return fd && ::fstat(*fd, &info) == 0 && S_ISSOCK(info.st_mode) ? fd : std::nullopt;
}

// A batch script, or salloc's shell, has some of a task's variables without being one.
bool is_one_of_many_tasks(const Environment& environment) {
  constexpr std::uint32_t first_special_step = 0xfffffff0;
  const auto number = [&](std::string_view name) {
    return parse_number<std::uint32_t>(muster::lookup(environment, name).value_or(""));
  };
  const auto step = number("SLURM_STEP_ID") ? number("SLURM_STEP_ID") : number("SLURM_STEPID");
  const bool in_step = step && *step < first_special_step;
  return (in_step && number("SLURM_STEP_NUM_TASKS") != 1U) || number("SLURM_PROCID") > 0U;
}

// Why this process can't be a job of one, though it has no way to a launcher.
std::optional<std::string> sign_of_launcher(const Environment& environment) {
  if (const auto fd = muster::lookup(environment, "PMI_FD")) {
    return fmt::format(
        "PMI_FD={} is not an open socket; a wrapper between the launcher and this program must "
        "leave that descriptor open",
        *fd);
  }
  if (environment.contains("PMI_PORT")) {
    return "it offers PMI on a port (PMI_PORT); start it without -pmi-port";
  }
  for (const char* const name :
       {"MUSTER_RANK", "PMI_RANK", "PMI_SIZE", "PMIX_RANK", "OMPI_COMM_WORLD_SIZE",
        "MV2_COMM_WORLD_SIZE", "PALS_RANKID", "ALPS_APP_PE", "TORCHELASTIC_RUN_ID"}) {
    if (!environment.contains(name)) continue;
    return fmt::format(
        "{0} is set, but neither PMI_FD nor PMIX_NAMESPACE; start this program with muster or "
        "mpirun and pass those on, or unset {0} to run it alone",
        name);
  }
  if (is_one_of_many_tasks(environment)) {
    return "srun started this program without PMI; pass --mpi=pmi2 or --mpi=pmix to srun";
  }
  return std::nullopt;
}

}  // namespace

void Launcher::refuse(std::string_view service) const {
  throw RuntimeError(Errc::unsupported, fmt::format("{}: not supported by this launcher ({})",
                                                    service, identity_.launcher));
}

void Launcher::publish(const std::string& /*name*/, const std::string& /*value*/) {
  refuse("publish");
}
std::optional<std::string> Launcher::lookup(const std::string& /*name*/) { refuse("lookup"); }
void Launcher::unpublish(const std::string& /*name*/) { refuse("unpublish"); }
void Launcher::spawn(const std::vector<std::string>& /*command*/, int /*count*/) {
  refuse("spawn");
}
// NOLINTNEXTLINE(performance-unnecessary-value-param): those that override it keep the callback.
void Launcher::watch_failures(Failed /*failed*/) { refuse("notice of failures"); }

std::unique_ptr<Launcher> join_launcher(os::Loop& loop, const Environment& environment,
                                        std::chrono::seconds patience) {
  const auto socket = inherited_socket(environment);
  if (!socket && !environment.contains("PMIX_NAMESPACE")) {
    if (const auto sign = sign_of_launcher(environment)) {
      throw RuntimeError(Errc::launcher, "cannot reach the launcher: " + *sign);
    }
    return std::make_unique<Alone>();
  }
  // The line to the launcher is the process's, and launchers don't take a rank back.
  static std::atomic_flag joined;
  if (joined.test_and_set()) {
    throw RuntimeError(Errc::invalid_argument, "a process can join its job only once");
  }
  return socket ? join_pmi(loop, *socket, environment, patience)
                : join_pmix(loop, environment, patience);
}

}  // namespace muster::client
