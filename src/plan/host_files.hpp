#pragma once

#include <string_view>
#include <vector>

#include "plan/request.hpp"

// Hosts as users write them. All throw UsageError, with "file:line" where there is one.
namespace muster::plan {

using HostEntries = std::vector<HostEntry>;

// The most entries in a list or file, repeats included.
constexpr std::size_t most_host_entries = std::size_t{1} << 22;

// "a,me@b:4,n[01-64]:8", in order and with its repeats. A name without a count gets `bare_slots`.
HostEntries read_host_list(std::string_view list, std::optional<std::uint32_t> bare_slots);

// The same for a hostfile: "a slots=4 max_slots=8" as for Open MPI, or "a:4" as for Hydra.
HostEntries read_hostfile(std::string_view text, std::string_view name,
                          std::optional<std::uint32_t> bare_slots);

// "rank 0=a slot=1:0-3". The result is by rank.
std::vector<Pin> read_rankfile(std::string_view text, std::string_view name);

// One rank for each entry, in order.
std::vector<Pin> pins_in_sequence(const HostEntries& entries, std::string_view origin);

// Each name once, in the order first seen. A repeated host adds its slots, or one if it has none.
HostEntries merge_hosts(HostEntries entries);

// The wanted hosts, merged, under the names and limits that they have in `available`, which
// `source` describes. "+n2" is the third of those.
HostEntries narrow_hosts(HostEntries wanted, const HostEntries& available, std::string_view source);

}  // namespace muster::plan
