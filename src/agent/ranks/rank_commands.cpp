#include "agent/ranks/rank_commands.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "core/crew/rank_environment.hpp"
#include "os/fd.hpp"

namespace muster::agent {

RankCommands::RankCommands(const LocalJob& job, std::span<const std::unique_ptr<JobHooks>> hooks,
                           IdSet& culprits)
    : job_(job), hooks_(hooks) {
  std::map<std::uint32_t, IdSet> ranks_of;
  for (const Rank rank : job.ranks) ranks_of[job.launch.plan.app_of(rank)].insert(rank);
  for (const auto& [app, ranks] : ranks_of) {
    culprits = ranks;
    sections_[app] = prepare(app);
  }
  culprits = {};
}

RankCommands::Section RankCommands::prepare(std::uint32_t app) const {
  const plan::App& section = job_.launch.spec.apps[app];
  if (::access((section.directory + "/.").c_str(), X_OK) < 0) {
    throw UsageError(
        fmt::format("cannot enter the folder {}: {}", section.directory, os::error_text(errno)));
  }
  Environment environment = core::app_environment(job_.launch, app, job_.node, job_.ranks.size());
  // -envnone withholds PATH from the ranks, and the user still means the usual program.
  const Environment callers =
      environment.contains("PATH") ? Environment() : job_.launch.spec.environment.unpack();
  std::string program =
      os::find_program(section.argv.front(), callers.empty() ? environment : callers,
                       section.directory, section.search_path);
  for (const auto& hook : hooks_) hook->prepare_app(app, program, environment);
  return {std::move(program), os::share(environment)};
}

os::Command RankCommands::command(std::size_t local, const std::array<int, 3>& streams) const {
  const Rank rank = job_.ranks[local];
  const std::uint32_t app = job_.launch.plan.app_of(rank);
  const Section& section = sections_.at(app);
  const plan::Seat& seat = job_.seating.seats.at(local);
  os::Command command{.path = section.program,
                      .argv = job_.launch.spec.apps[app].argv,
                      .shared_environment = section.environment,
                      .environment = core::rank_environment(job_.launch, rank, local),
                      .directory = job_.launch.spec.apps[app].directory,
                      .descriptors = {{streams[0], 0}, {streams[1], 1}, {streams[2], 2}},
                      .cpus = seat.cpus,
                      .memory_mode = seat.memory_mode,
                      .memory_nodes = seat.memory_nodes,
                      .umask = job_.launch.umask};
  command.environment.insert(seat.environment.begin(), seat.environment.end());
  for (const auto& hook : hooks_) hook->prepare_rank(local, command);
  return command;
}

void check_descriptor_limit(std::size_t wanted) {
  constexpr std::size_t own = 24;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  if (wanted + own <= limit.rlim_max) return;
  throw Error(
      fmt::format("the job needs {} file descriptors here, and the hard limit is {} (ulimit -Hn)",
                  wanted + own, limit.rlim_max));
}

Error start_error(const os::Command& command, const os::Spawned& spawned) {
  const std::string reason = os::error_text(spawned.error);
  const std::string_view step = spawned.step;
  if (step == "fork" && spawned.error == EAGAIN) {
    return Error("the limit on processes has been reached (ulimit -u)");
  }
  if (step != "exec") return Error(fmt::format("{}: {}", step, reason));
  if (spawned.error == ENOENT) {
    return Error(fmt::format("the interpreter that {} names was not found", command.path),
                 status::not_found);
  }
  return Error(fmt::format("cannot execute {}: {}", command.path, reason), status::not_executable);
}

}  // namespace muster::agent
