#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options/launch.hpp"
#include "wire/client.hpp"

namespace muster::cli {

// One line of a batch file. It stays text until its turn, as a parsed job is far larger.
struct BatchJob {
  std::size_t line = 0;
  std::string command;       // The line's words, quoted in one way.
  std::uint32_t repeat = 0;  // How many lines before it say the same.
};

struct Batch {
  std::vector<BatchJob> jobs;
  std::map<std::size_t, wire::CheckFit> shapes;  // Each way of placing, by its first line.
  plan::Detail detail = plan::Detail::cpus;      // What must be known of the hosts to place them.
};

// Checks every line. Throws UsageError, with "name:line: " in front.
Batch parse_batch(std::string_view text, std::string_view name, const Surroundings& surroundings);
// Throws UsageError.
wire::JobSpec parse_batch_job(const std::vector<std::string>& words,
                              const Surroundings& surroundings);

}  // namespace muster::cli
