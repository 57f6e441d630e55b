#pragma once

#include <string>
#include <string_view>

#include "plan/request.hpp"

// The values of --map-by and its relatives, in the forms of Open MPI 4, Open MPI 5 and Hydra. All
// throw UsageError.
namespace muster::plan {

// A mapping that gives each rank's place in a list, which the caller has yet to read.
struct Listing {
  enum class Kind : std::uint8_t { none, rankfile, sequence };
  Kind kind = Kind::none;
  std::string file;  // Empty: a sequence follows the job's own hosts.
};

// Modifiers alone, as in ":OVERSUBSCRIBE", leave the mapping as it was.
void read_map_by(std::string_view text, Policy& policy, Listing& listing);
void read_rank_by(std::string_view text, Policy& policy);
void read_bind_to(std::string_view text, Policy& policy);
void read_memory_binding(std::string_view text, Policy& policy);
// "0,2,4-7": the cores that the job may use, and their order for --bind-to cpu-list.
void read_cpu_list(std::string_view text, Policy& policy);
Level read_level(std::string_view text);

// Settles what depends on several options, once all are read.
void complete(Policy& policy);

}  // namespace muster::plan
