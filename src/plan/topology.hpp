#pragma once

#include <cstdint>

#include "base/id_set.hpp"

namespace muster::plan {

// How much of a host has to be discovered; each step costs start-up time.
enum class Detail : std::uint8_t {
  count,    // Only which CPUs are allowed.
  cpus,     // Cores, caches, NUMA nodes and packages.
  devices,  // And GPUs.
};

// The part of a host that Muster may use.
struct Topology {
  IdSet cpus;

  auto operator<=>(const Topology&) const = default;
  void serialize(auto& archive) { archive(cpus); }
};

}  // namespace muster::plan
