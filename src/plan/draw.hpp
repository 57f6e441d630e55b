#pragma once

#include <functional>
#include <span>
#include <string>

#include "plan/place.hpp"

namespace muster::plan {

// Each host's cores with the ranks on them, a line for each rank:
//   host a: 1 rank on 4 slots
//     rank 0  [BB/BB][../..]  CPUs 0-1,4-5
// In a large job, hosts that are laid out alike are drawn once.
std::string draw(const Plan& plan, std::span<const Host> hosts);

// The same for one host, given its ranks in order.
std::string draw_host(const Host& host, std::span<const Rank> ranks, const Seating& seating);

// The plan for scripts: {"size", "universe", "hosts": [...], "ranks": [...]}. It can be large, so
// it comes in pieces.
void write_json(const Plan& plan, std::span<const Host> hosts,
                const std::function<void(std::string_view)>& write);

}  // namespace muster::plan
