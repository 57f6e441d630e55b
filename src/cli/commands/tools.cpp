#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "agent/head/service.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/job_link.hpp"
#include "cli/front/screen.hpp"
#include "cli/subcommand.hpp"
#include "core/tools/stack_tree.hpp"
#include "os/local_socket.hpp"

// The commands that put one question to running jobs: ps, stacks and signal.
namespace muster::cli {
namespace {

std::string json_array(const std::vector<std::string>& objects) {
  return objects.empty() ? "[]\n" : "[\n" + join(objects, ",\n") + "\n]\n";
}

std::vector<wire::JobSummary> all_jobs() {
  std::vector<wire::JobSummary> jobs;
  os::Loop loop;
  for (const std::string& pool : os::list_local(agent::pool_sockets)) {
    os::Fd socket = os::connect_local(agent::pool_sockets + pool);
    if (!socket) continue;
    const auto reply =
        HeadLink(loop, std::move(socket)).try_ask(wire::ListJobs{}, std::chrono::seconds(2));
    if (reply) {
      jobs.insert(jobs.end(), reply->jobs.begin(), reply->jobs.end());
    } else if (reply.failure().kind == Failure::Kind::timeout) {
      complain(fmt::format("muster: left out {}: {}\n", pool, reply.failure().message));
    }
  }
  return jobs;
}

std::string list_jobs(bool json) {
  std::vector<std::string> objects;
  std::vector<std::vector<std::string>> rows{{"JOB", "STATE", "RANKS", "HOSTS", "TIME", "COMMAND"}};
  for (const wire::JobSummary& job : all_jobs()) {
    objects.push_back(
        fmt::format(R"({{"id":{},"state":"{}","ranks":{},"hosts":{},"seconds":{},"command":{}}})",
                    json_string(job.label), job.state, job.ranks, job.hosts, to_seconds(job.age),
                    json_string(job.command)));
    std::string command = job.command;
    std::ranges::replace_if(command, [](unsigned char letter) { return letter < ' '; }, ' ');
    rows.push_back({job.label, job.state, std::to_string(job.ranks), std::to_string(job.hosts),
                    format_duration(job.age), command});
  }
  return json ? json_array(objects) : format_table(rows);
}

std::string list_ranks(const std::string& label, bool json) {
  JobLink job(label);
  std::vector<std::string> objects;
  std::vector<std::vector<std::string>> rows{
      {"RANK", "HOST", "PID", "STATE", "CORES", "CPU", "MEMORY", "PROGRAM"}};
  for (const wire::RankSummary& rank : job.ask(wire::ListRanks{}).ranks) {
    objects.push_back(
        fmt::format(R"({{"rank":{},"host":{},"pid":{},"state":"{}","cpus":"{}","cpu_seconds":{},)"
                    R"("resident_bytes":{},"program":{}}})",
                    rank.rank, json_string(rank.host), rank.pid, rank.state, rank.cpus.text(),
                    to_seconds(rank.cpu), rank.resident_bytes, json_string(rank.program)));
    const auto while_alive = [&](const std::string& text) { return rank.pid == 0 ? "-" : text; };
    rows.push_back({std::to_string(rank.rank), rank.host, while_alive(std::to_string(rank.pid)),
                    rank.state, while_alive(rank.cpus.empty() ? "any" : rank.cpus.text()),
                    while_alive(format_duration(rank.cpu)),
                    while_alive(format_bytes(rank.resident_bytes)), rank.program});
  }
  return json ? json_array(objects) : format_table(rows);
}

int parse_signal(const std::string& text) {
  const std::string name = text.substr(::strncasecmp(text.c_str(), "SIG", 3) == 0 ? 3 : 0);
  for (int signal = 1; signal < NSIG; ++signal) {
    const char* const known = ::sigabbrev_np(signal);
    if (text == std::to_string(signal) ||
        (known != nullptr && ::strcasecmp(name.c_str(), known) == 0)) {
      return signal;
    }
  }
  throw UsageError("'" + text + "' is not a signal; give a name such as USR1, or a number");
}

}  // namespace

int ps_command(Arguments arguments) {
  std::string label;
  bool json = false;
  if (Subcommand("ps", "Lists your jobs that were started on this host, or one job's ranks.")
          .optional("JOB", &label, "A job's id")
          .optional("--json", &json, "Print JSON")
          .parse(arguments)) {
    print(label.empty() ? list_jobs(json) : list_ranks(label, json));
  }
  return 0;
}

int stacks_command(Arguments arguments) {
  std::string label;
  if (Subcommand("stacks", "Shows where a job's ranks are, grouped by stack.")
          .required("JOB", &label, job_help)
          .parse(arguments)) {
    const wire::Stacks stacks = JobLink(label).ask(wire::SampleStacks{}).stacks;
    if (stacks.empty()) throw Error("job " + label + " has no rank that is running");
    print(core::draw_stacks(stacks));
  }
  return 0;
}

int signal_command(Arguments arguments) {
  std::string label;
  std::string name;
  if (Subcommand("signal", "Sends a signal to every rank of a job.")
          .required("JOB", &label, job_help)
          .required("SIGNAL", &name, "A name such as USR1, or a number")
          .parse(arguments)) {
    const int signal = parse_signal(name);
    JobLink(label).ask(wire::SignalJob{.signal = signal});
  }
  return 0;
}

}  // namespace muster::cli
