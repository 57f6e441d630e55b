#include "plan/topology.hpp"

#include <algorithm>
#include <array>

namespace muster::plan {

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 8> names{"hwthread", "core", "l1cache", "l2cache",
                                                  "l3cache",  "numa", "package", "node"};
  return names.at(static_cast<std::size_t>(level));
}

bool Topology::has(Level level) const {
  return level == Level::hwthread || level == Level::node ||
         std::any_of(objects.begin(), objects.end(),
                     [&](const Object& object) { return object.level == level; });
}

std::vector<IdSet> Topology::parts(Level level) const {
  if (cpus.empty()) return {};
  if (level == Level::node) return {cpus};
  std::vector<IdSet> found;
  if (level == Level::hwthread) {
    for (const IdSet& core : has(Level::core) ? parts(Level::core) : parts(Level::node)) {
      for (const auto cpu : core) found.push_back({cpu});
    }
    return found;
  }
  for (const Object& object : objects) {
    // Nodes of several kinds of memory can belong to the same CPUs.
    const bool repeated = level == Level::numa && !found.empty() &&
                          std::any_of(found.begin(), found.end(), [&](const IdSet& earlier) {
                            return earlier.intersects(object.cpus);
                          });
    if (object.level == level && !repeated) found.push_back(object.cpus);
  }
  if (!found.empty()) return found;
  if (level == Level::core) return parts(Level::hwthread);
  if (level <= Level::l2cache) return parts(Level::core);
  return parts(level == Level::package ? Level::node : Level::package);
}

std::size_t Topology::count(Level level) const {
  if (level == Level::hwthread) return cpus.size();
  if (level != Level::core) return parts(level).size();
  const auto cores = std::count_if(objects.begin(), objects.end(), [](const Object& object) {
    return object.level == Level::core;
  });
  return cores > 0 ? static_cast<std::size_t>(cores) : cpus.size();
}

Topology Topology::within(const IdSet& allowed) const {
  Topology part{cpus & allowed, quota, {}, gpus, gpu_variables};
  for (const Object& object : objects) {
    IdSet common = object.cpus & allowed;
    if (!common.empty()) part.objects.push_back({object.level, object.number, std::move(common)});
  }
  for (Gpu& gpu : part.gpus) gpu.cpus = gpu.cpus & allowed;
  return part;
}

}  // namespace muster::plan
