#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "agent/head/service.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/pool_access.hpp"
#include "cli/front/screen.hpp"
#include "cli/front/signals.hpp"
#include "cli/front/submission.hpp"
#include "cli/subcommand.hpp"
#include "core/head/verdict.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"
#include "os/signals.hpp"

namespace muster::cli {
namespace {

// A name that starts with a digit is a plain launch's, and a dot comes before a job's number.
void check_pool_name(const std::string& name) {
  constexpr std::size_t longest = 64;
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (name.empty() || name.size() > longest || !std::ranges::all_of(name, allowed)) {
    throw UsageError(fmt::format(
        "'{}' can't be a pool's name: use up to {} letters, digits, '-' and '_'", name, longest));
  }
}

// Leaves the caller's terminal, folder and descriptors, and guards the head until that ends.
int keep_pool(agent::HeadSetup setup) {
  ::setsid();
  os::check(::chdir("/"), "chdir");
  setup.listener = os::keep_only(std::move(setup.listener));
  agent::Guard guard({setup.token, 0, setup.pool.start.temporary_folder}, [&](os::Fd owner) {
    agent::serve_as_head(std::move(setup), std::move(owner));
  });
  setup.listener.close();
  os::change_signal_mask(SIG_UNBLOCK, {SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  return guard.wait();
}

void stop_pool(HeadLink& link) {
  link.messenger().send(Name::head(), wire::StopPool{});
  while (!link.closed()) link.loop().run_once();
}

int start_pool(const std::string& name, wire::PoolSpec pool) {
  pool.start.detail = plan::Detail::devices;  // Any job may come.
  agent::HeadSetup setup{.pool = std::move(pool),
                         .name = name,
                         .token = os::random_token(16),
                         .shared = true,
                         .own_detail = plan::Detail::devices,
                         .listener = os::listen_local(agent::pool_sockets + name)};
  if (!setup.listener) throw UsageError("a pool named " + name + " is already running");
  SignalRelay signals;
  if (os::check(::fork(), "cannot start the pool") == 0) return keep_pool(std::move(setup));
  setup.listener.close();

  os::Loop loop;
  HeadLink link(loop, connect_to_pool(name));
  int interruption = 0;
  const Handle relay = signals.relay(loop, [&](int signal) {
    if (!core::ends_job(signal)) return;
    interruption = signal;
    link.messenger().send(Name::head(), wire::StopPool{});
  });
  Handle progress = show_awaited_hosts(link);
  const auto status = link.try_ask(wire::AskStatus{});
  progress.reset();
  const auto loss = status ? first_lost_host(*status) : "the pool's agent has ended";
  if (loss || interruption != 0) stop_pool(link);
  if (interruption != 0) return status::signal_base + interruption;
  if (loss) throw Error(*loss);
  print(fmt::format("pool {} is ready: {} on {}\n", name, count_of(status->slots(), "slot"),
                    count_of(status->hosts.size(), "host")));
  return 0;
}

std::string status_json(const std::string& name, const wire::PoolStatus& status) {
  std::vector<std::string> hosts;
  hosts.reserve(status.hosts.size());
  for (const auto& host : status.hosts) {
    hosts.push_back(fmt::format(R"({{"name":{},"slots":{},"busy":{},"lost":{}}})",
                                json_string(host.name), host.slots, host.busy,
                                host.lost.empty() ? "null" : json_string(host.lost)));
  }
  return fmt::format(R"({{"name":{},"running":{},"queued":{},"finished":{},"hosts":[{}]}})"
                     "\n",
                     json_string(name), status.running, status.queued, status.finished,
                     join(hosts, ","));
}

std::string status_text(const std::string& name, const wire::PoolStatus& status) {
  std::vector<std::vector<std::string>> rows{{"HOST", "SLOTS", "BUSY", "STATE"}};
  for (const auto& host : status.hosts) {
    rows.push_back({host.name, std::to_string(host.slots), std::to_string(host.busy),
                    host.lost.empty() ? "up" : "lost: " + host.lost});
  }
  return fmt::format("pool {}: {} running, {} queued, {} finished\n{}", name, status.running,
                     status.queued, status.finished, format_table(rows));
}

}  // namespace

int pool_command(Arguments arguments) {
  const std::string verb = arguments.empty() ? "" : arguments.front();
  std::string name = "default";
  bool json = false;
  std::vector<std::string> host_options;
  std::optional<Subcommand> command;
  if (verb == "start") {
    command
        .emplace("pool start",
                 "Starts agents that stay up between jobs. Takes a launch's host options.")
        .keep_unknown(host_options);
  } else if (verb == "status") {
    command.emplace("pool status", "Shows a pool's hosts and counts its jobs.")
        .optional("--json", &json, "Print JSON");
  } else if (verb == "stop") {
    command.emplace("pool stop", "Ends a pool's jobs, and then the pool.");
  } else {
    const std::string usage = "usage: muster pool start|status|stop [--name NAME] [--help]";
    if (verb != "--help" && verb != "-h") throw UsageError(usage);
    print(usage + "\n");
    return 0;
  }
  command->optional("--name", &name, "The pool's name, if not \"default\"");
  if (!command->parse(arguments.subspan(1))) return 0;
  check_pool_name(name);
  if (verb == "start") return start_pool(name, parse_pool(host_options, own_surroundings()));

  os::Loop loop;
  HeadLink link(loop, connect_to_pool(name));
  if (verb == "stop") {
    stop_pool(link);
  } else {
    const auto status = link.ask("pool " + name, wire::AskStatus{});
    print(json ? status_json(name, status) : status_text(name, status));
  }
  return 0;
}

}  // namespace muster::cli
