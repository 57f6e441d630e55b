#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/plan.hpp"
#include "plan/request.hpp"
#include "plan/topology.hpp"

namespace muster::plan {

// A host that is up, with what other jobs of the pool hold on it.
struct Host {
  HostId id = 0;
  HostEntry entry;
  std::shared_ptr<const Topology> topology;  // Like hosts share one.
  std::uint32_t busy_slots = 0;
  IdSet busy_cpus;
  IdSet busy_gpus;
};

// Its stated slots, or else its cores.
std::uint32_t slots_of(const Host& host);

// The least that must be known of a lone host with `cpu_count` CPUs to place this job on it.
Detail detail_needed(const std::vector<App>& apps, const Policy& policy, std::size_t cpu_count);

// Places a job that has the hosts to itself, or a spawned one: it takes free slots first, and
// oversubscribes unless a stated limit forbids. Throws UsageError if it can't be done.
Plan place(const std::vector<App>& apps, const Policy& policy, std::span<const Host> hosts);

// Places one of a pool's many jobs, on slots, cores and GPUs that are free; every seat has CPUs of
// its own. Nothing if it has to wait for room. Throws UsageError if it would never fit.
std::optional<Plan> fit(const std::vector<App>& apps, const Policy& policy,
                        std::span<const Host> hosts);

}  // namespace muster::plan
