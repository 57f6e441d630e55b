#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"
#include "base/id_set.hpp"

namespace muster::plan {

// How much of a host has to be discovered; each step costs start-up time.
enum class Detail : std::uint8_t {
  count,    // Only which CPUs are allowed, and which of them share a core.
  cpus,     // Caches, NUMA nodes and packages.
  devices,  // And GPUs.
};

// The kinds of object that a host is made of, from the smallest.
enum class Level : std::uint8_t { hwthread, core, l1cache, l2cache, l3cache, numa, package, node };

std::string_view name_of(Level level);

struct Gpu {
  enum class Vendor : std::uint8_t { nvidia, amd, intel };
  Vendor vendor = Vendor::nvidia;
  std::string id;  // As the vendor's variable names it: "2", "GPU-8f6e...".
  IdSet cpus;      // The nearest.

  auto operator<=>(const Gpu&) const = default;
  void serialize(auto& archive) { archive(vendor, id, cpus); }
};

// The part of a host that Muster may use. CPUs and NUMA nodes have the kernel's numbers.
struct Topology {
  struct Object {
    Level level = Level::core;
    std::uint32_t number = 0;  // Only of a NUMA node.
    IdSet cpus;

    auto operator<=>(const Object&) const = default;
    void serialize(auto& archive) { archive(level, number, cpus); }
  };

  IdSet cpus;
  std::uint32_t quota = 0;      // The container's CPU time, in CPUs, rounded up; 0: no limit.
  std::vector<Object> objects;  // From cores to packages, neighbours in order. May be empty.
  std::vector<Gpu> gpus;
  Environment gpu_variables;  // Those that chose `gpus`.

  // The CPUs of each object of a level. Where the host has none, the nearest level stands in.
  [[nodiscard]] std::vector<IdSet> parts(Level level) const;
  [[nodiscard]] std::size_t count(Level level) const;
  [[nodiscard]] bool has(Level level) const;
  [[nodiscard]] Topology within(const IdSet& allowed) const;

  auto operator<=>(const Topology&) const = default;
  void serialize(auto& archive) { archive(cpus, quota, objects, gpus, gpu_variables); }
};

}  // namespace muster::plan
