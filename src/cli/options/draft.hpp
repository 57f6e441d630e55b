#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/options/launch.hpp"
#include "plan/policy_text.hpp"

namespace muster::cli {

// Hosts as one option gave them. They are read last, since other options say how.
struct HostSource {
  enum class Kind : std::uint8_t {
    list,
    hostfile,     // A name without a count has as many slots as cores, as for Open MPI.
    machinefile,  // It has one, as for Hydra.
  };
  Kind kind = Kind::list;
  std::string text;  // The list, or the file's name.
};

// Which of the caller's variables the ranks get.
struct Inheritance {
  bool all = true;
  std::set<std::string, std::less<>> names;
};

struct Section {
  plan::App app;
  std::vector<HostSource> hosts;
  std::optional<Inheritance> inheritance;
};

// A launch while its options are being read.
struct Draft {
  explicit Draft(const Surroundings& around) : surroundings(around) {}

  const Surroundings& surroundings;
  Launch launch;
  wire::JobSpec& job = launch.job;
  plan::Policy& policy = launch.job.policy;
  wire::OutputSpec& output = launch.job.output;
  wire::StartSpec& start = launch.pool.start;
  wire::NamesSpec& names = launch.pool.names;

  std::vector<Section> sections{1};
  std::string separator = ":";
  std::string app_file;
  bool on_command_line = false;  // Rather than in a variable or a file of parameters.

  Environment exported;             // To every section.
  std::vector<std::string> hidden;  // From every section.
  Inheritance inheritance;

  std::vector<HostSource> hosts;  // For sections that have none of their own.
  std::optional<HostSource> default_hosts;
  std::optional<std::uint32_t> default_slots;
  bool use_allocation = true;
  plan::Listing listing;
  std::uint32_t ranks_per_host = 0;

  std::optional<wire::StartSpec::Starter> starter;
  bool starter_is_stated = false;  // On the command line.
  std::vector<std::string> shell_arguments;
  std::vector<std::string> starter_arguments;  // For the shell or for srun, whichever it is.
  bool forward_x = false;

  bool timestamps = false;

  Section& section() { return sections.back(); }
  // Where -x and --mca put a variable: those of the first section hold for all.
  Environment& exports() { return sections.size() == 1 ? exported : section().app.environment; }
  // The caller's variable of that name, or with "NAME*", all that start so.
  [[nodiscard]] Environment variables_matching(std::string_view name) const;
  [[nodiscard]] std::string absolute(std::string_view path) const;
  [[nodiscard]] std::string read_file(const std::string& path) const;
};

}  // namespace muster::cli
