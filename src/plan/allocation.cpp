#include "plan/allocation.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace muster::plan {
namespace {

// A scheduler's variables. Errors name the one that was read last.
class SchedulerVariables {
 public:
  explicit SchedulerVariables(const Environment& environment) : environment_(environment) {}

  // Empty if it is not set.
  std::string get(std::string_view name) {
    std::string value = lookup(environment_, name).value_or("");
    if (!value.empty()) latest_ = name;
    return value;
  }
  [[nodiscard]] std::string_view latest() const { return latest_; }

 private:
  const Environment& environment_;
  std::string_view latest_;
};

// Slurm's "4(x2),1": a count for each host.
std::vector<std::uint32_t> read_repeated_counts(std::string_view text, std::size_t hosts) {
  std::vector<std::uint32_t> counts;
  for (const std::string_view item : split(text, ',')) {
    const auto [count, repeat] = cut(item, '(');
    const bool repeated = repeat.starts_with('x') && repeat.ends_with(')');
    counts.insert(counts.end(),
                  repeated ? parse_count(repeat.substr(1, repeat.size() - 2), 1, limits::hosts) : 1,
                  parse_count(repeated ? count : item, 0));
    if (counts.size() > hosts) throw UsageError("it has more counts than the job has hosts");
  }
  return counts;
}

HostEntries slurm_hosts(SchedulerVariables& variables) {
  if (variables.get("SLURM_JOB_ID").empty() && variables.get("SLURM_JOBID").empty()) return {};
  std::string list = variables.get("SLURM_JOB_NODELIST");
  if (list.empty()) list = variables.get("SLURM_NODELIST");
  if (list.empty()) return {};
  HostEntries hosts = read_host_list(list, std::nullopt);
  // The tasks that were asked for are the slots, and the CPUs that were given are the limit.
  for (const char* name : {"SLURM_JOB_CPUS_PER_NODE", "SLURM_TASKS_PER_NODE"}) {
    const std::string text = variables.get(name);
    if (text.empty()) continue;
    const auto counts = read_repeated_counts(text, hosts.size());
    // Inside a step, the tasks are those of the step, which may have fewer hosts.
    if (counts.size() < hosts.size()) continue;
    for (std::size_t host = 0; host < hosts.size(); ++host) {
      hosts[host].slots = counts[host];
      hosts[host].max_slots = std::max(hosts[host].max_slots.value_or(0), counts[host]);
    }
  }
  return hosts;
}

// "a 4 b 2"
void add_counted_hosts(const std::vector<std::string>& words, std::size_t end, HostEntries& hosts) {
  if (end % 2 != 0 || end > words.size()) throw UsageError("a host has no count");
  for (std::size_t at = 0; at < end; at += 2) {
    for (HostEntry& entry : read_host_list(words[at], parse_count(words[at + 1], 0))) {
      hosts.push_back(std::move(entry));
    }
  }
}

HostEntries lsf_hosts(SchedulerVariables& variables, const FileReader& read) {
  if (const std::string text = variables.get("LSB_MCPU_HOSTS"); !text.empty()) {
    HostEntries hosts;
    const auto words = split_words(text);
    add_counted_hosts(words, words.size(), hosts);
    return hosts;
  }
  if (const std::string file = variables.get("LSB_DJOB_HOSTFILE"); !file.empty()) {
    return read_hostfile(read(file), file, 1);
  }
  const std::string text = variables.get("LSB_HOSTS");
  return text.empty() ? HostEntries{} : read_host_list(join(split_words(text), ","), 1);
}

HostEntries pbs_hosts(SchedulerVariables& variables, const FileReader& read) {
  const std::string file = variables.get("PBS_NODEFILE");
  return file.empty() ? HostEntries{} : read_hostfile(read(file), file, 1);
}

// Lines of "host slots queue binding".
HostEntries grid_engine_hosts(SchedulerVariables& variables, const FileReader& read) {
  HostEntries hosts;
  if (const std::string file = variables.get("PE_HOSTFILE"); !file.empty()) {
    for_each_line(read(file), file, [&](std::string_view line, std::size_t /*number*/) {
      add_counted_hosts(split_words(line), 2, hosts);
    });
  }
  return hosts;
}

}  // namespace

std::optional<Allocation> find_allocation(const Environment& environment, const FileReader& read) {
  SchedulerVariables variables(environment);
  try {
    Allocation found{"Slurm", slurm_hosts(variables)};
    if (found.hosts.empty()) found = {"PBS", pbs_hosts(variables, read)};
    if (found.hosts.empty()) found = {"LSF", lsf_hosts(variables, read)};
    if (found.hosts.empty()) found = {"Grid Engine", grid_engine_hosts(variables, read)};
    if (found.hosts.empty()) return std::nullopt;
    found.hosts = merge_hosts(std::move(found.hosts));
    for (HostEntry& host : found.hosts) {
      if (!host.max_slots) host.max_slots = host.slots;
    }
    return found;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", variables.latest(), error.what()));
  }
}

}  // namespace muster::plan
