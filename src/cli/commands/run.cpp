#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <limits>

#include "cli/commands/commands.hpp"
#include "cli/front/mpir.hpp"
#include "cli/front/pool_access.hpp"
#include "cli/front/screen.hpp"
#include "cli/front/signals.hpp"
#include "cli/front/stdin_reader.hpp"
#include "cli/front/submission.hpp"
#include "cli/front/usage_report.hpp"
#include "cli/options/launch.hpp"
#include "core/head/roster.hpp"
#include "os/command.hpp"
#include "os/cpu_limits.hpp"
#include "os/fd.hpp"
#include "os/files.hpp"
#include "os/self.hpp"
#include "os/terminal.hpp"

namespace muster::cli {
namespace {

constexpr std::uint64_t only_ticket = 1;

// Other hosts' CPUs are not known yet, but a rank that has a host to itself takes them all.
plan::Detail detail_for_hosts(const wire::JobSpec& job, const std::vector<plan::HostEntry>& hosts) {
  const plan::Mapping& mapping = job.policy.mapping;
  const bool one_each =
      job.apps.size() == 1 && job.apps[0].count.value_or(0) <= hosts.size() &&
      std::max(mapping.per_object, mapping.per_turn) <= 1 &&
      std::ranges::all_of(hosts, [](const auto& host) { return host.slots == 1U; });
  const plan::App share{.count = one_each ? std::optional(1U) : std::nullopt};
  return plan::detail_needed({share}, job.policy, std::numeric_limits<std::size_t>::max());
}

PoolAccess pool_for(Launch& launch) {
  if (launch.pool_name) return PoolAccess(*launch.pool_name);
  const auto& hosts = launch.pool.hosts;
  const bool alone =
      hosts.empty() || (hosts.size() == 1 && core::names_own_host(hosts[0].name, os::host_name()));
  if (!alone && !launch.job.report_bindings)
    launch.pool.start.detail = detail_for_hosts(launch.job, hosts);
  const plan::Detail detail =
      alone && !launch.job.report_bindings
          ? plan::detail_needed(launch.job.apps, launch.job.policy, os::allowed_cpus().size())
          : launch.pool.start.detail;
  return {std::move(launch.pool), false, detail};
}

// The files that the sections run, as far as this host can tell.
std::vector<std::string> program_files(const wire::JobSpec& job) {
  std::vector<std::string> files;
  for (const plan::App& app : job.apps) {
    try {
      files.push_back(os::find_program(app.argv.front(), job.environment.unpack(), app.directory,
                                       app.search_path));
    } catch (const Error&) {
      files.push_back(app.argv.front());
    }
  }
  return files;
}

Result<wire::Outcome> see_through(HeadLink& link, SignalRelay& signals,
                                  const wire::Submit& submit) {
  core::Messenger& messenger = link.messenger();
  std::optional<Result<wire::Outcome>> outcome;
  messenger.request(
      Name::head(), submit, [&](Result<wire::Outcome> answer) { outcome = std::move(answer); },
      own_streams());
  const auto pass_on = [&](int signal) {
    messenger.send(Name::head(), wire::ClientSignal{only_ticket, signal});
  };
  const Handle relay = signals.relay(link.loop(), pass_on);
  const StdinReader input(link, only_ticket);
  Handle table;
  const Handle starts = messenger.on<wire::JobStarted>([&](Name, const wire::JobStarted& started) {
    table.reset();
    table = publish_process_table(started, program_files(submit.spec));
    if (submit.hold) pass_on(SIGCONT);
  });
  while (!outcome) link.loop().run_once();
  return std::move(*outcome);
}

}  // namespace

int run_command(Arguments arguments) {
  Launch launch = parse_launch(arguments, own_surroundings());
  if (launch.printout) {
    print(*launch.printout);
    return 0;
  }
  if (launch.dry_run) return dry_run(launch);
  const os::Fd trace =
      launch.trace_file.empty() ? os::Fd() : os::open_for_writing(launch.trace_file, O_TRUNC);

  SignalRelay signals;
  PoolAccess pool = pool_for(launch);
  wire::Submit submit = blank_submission();
  submit.ticket = only_ticket;
  submit.spec = std::move(launch.job);
  // Ranks are outside the terminal's job control, so nothing would keep them from reading it.
  submit.input_passable = !os::in_background(STDIN_FILENO);
  const os::TerminalModes modes(STDIN_FILENO);
  submit.hold = launched_by_debugger();
  submit.wants_usage = launch.report || trace;
  const auto outcome = see_through(pool.link(), signals, submit);
  pool.close();
  if (!outcome || outcome->status != 0) modes.restore();
  if (!outcome) throw pool.loss(outcome.failure());

  if (!outcome->output_stalled || os::has_room(STDERR_FILENO)) {
    complain(outcome->report);
    if (launch.report && outcome->usage) complain(format_report(*outcome->usage));
  }
  if (trace && outcome->usage && !os::write_all(trace.get(), format_trace(*outcome->usage))) {
    throw Error("cannot write " + launch.trace_file + ": " + os::error_text(errno),
                outcome->status == 0 ? status::internal : outcome->status);
  }
  return signals.conclude(outcome->status);
}

}  // namespace muster::cli
