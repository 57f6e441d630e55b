#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plan/place.hpp"
#include "plan/policy_text.hpp"

// Made-up hosts and jobs.
namespace muster::plan {

// A NUMA node for each package. As on most machines, second threads are numbered after all first.
inline Topology machine(std::uint32_t packages, std::uint32_t cores_each, std::uint32_t threads = 1,
                        std::uint32_t gpus_each = 0) {
  Topology topology{IdSet::span(0, packages * cores_each * threads)};
  for (std::uint32_t package = 0; package < packages; ++package) {
    IdSet all;
    for (std::uint32_t core = 0; core < cores_each; ++core) {
      IdSet cpus;
      for (std::uint32_t thread = 0; thread < threads; ++thread) {
        cpus.insert(((thread * packages) + package) * cores_each + core);
      }
      topology.objects.push_back({Level::core, 0, cpus});
      all.insert(cpus);
    }
    topology.objects.push_back({Level::numa, package, all});
    topology.objects.push_back({Level::package, 0, all});
    for (std::uint32_t gpu = 0; gpu < gpus_each; ++gpu) {
      topology.gpus.push_back({Gpu::Vendor::nvidia, std::to_string(topology.gpus.size()), all});
    }
  }
  return topology;
}

// Named n0, n1 and so on.
inline std::vector<Host> hosts_like(const Topology& topology, std::uint32_t count = 1) {
  const auto shared = std::make_shared<Topology>(topology);
  std::vector<Host> hosts;
  hosts.reserve(count);
  for (HostId id = 0; id < count; ++id) hosts.push_back({id, {"n" + std::to_string(id)}, shared});
  return hosts;
}

inline std::vector<App> job_of(std::optional<std::uint32_t> count) { return {{.count = count}}; }

inline Policy policy_of(std::string_view map_by, std::string_view bind_to = "",
                        std::string_view rank_by = "") {
  Policy policy;
  Listing listing;
  if (!map_by.empty()) read_map_by(map_by, policy, listing);
  if (!bind_to.empty()) read_bind_to(bind_to, policy);
  if (!rank_by.empty()) read_rank_by(rank_by, policy);
  complete(policy);
  return policy;
}

// Each seat's CPUs, "-" for none, parted by spaces.
inline std::string cpus_text(const Seating& seating) {
  std::string text;
  for (const Seat& seat : seating.seats) {
    text.append(text.empty() ? "" : " ").append(seat.cpus.empty() ? "-" : seat.cpus.text());
  }
  return text;
}

}  // namespace muster::plan
