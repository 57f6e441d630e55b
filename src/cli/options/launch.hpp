#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/environment.hpp"
#include "wire/spec.hpp"

namespace muster::cli {

// A launch's command line, understood.
struct Launch {
  wire::JobSpec job;
  wire::PoolSpec pool;
  std::optional<std::string> pool_name;  // --pool: send the job there.
  std::optional<std::string> printout;   // --help, --version: print this and exit 0.
  bool dry_run = false;
  bool json = false;
  std::string topology_file;
  bool report = false;
  std::string trace_file;
};

// What a command line is read against.
struct Surroundings {
  Environment environment;
  std::string directory;
  // A line of a batch: the pool is given, and a section without a count is one rank.
  bool in_batch = false;
};

// Reads the arguments that follow `muster run`, and the variables, files and allocation that they
// imply. Throws UsageError.
Launch parse_launch(std::span<const std::string> arguments, const Surroundings& surroundings);

// The same for `muster pool start` and `muster batch`, which take host options and no program.
wire::PoolSpec parse_pool(std::span<const std::string> arguments, const Surroundings& surroundings);

}  // namespace muster::cli
