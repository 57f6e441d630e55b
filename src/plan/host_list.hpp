#pragma once

#include <string>
#include <string_view>
#include <vector>

// Compressed lists of host names, as Slurm writes them: "n[01-64,70],login".
namespace muster::plan {

// Splits at the commas that are outside brackets.
std::vector<std::string_view> split_hosts(std::string_view list);

// Throws UsageError if the list is malformed or longer than limits::hosts.
std::vector<std::string> expand_hosts(std::string_view list);

// The list that expands to these names, in this order.
std::string compress_hosts(const std::vector<std::string_view>& names);

// The name without its domain. An address stays whole.
std::string_view short_host_name(std::string_view name);

}  // namespace muster::plan
