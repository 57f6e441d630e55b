#include "client/locality.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "os/files.hpp"

namespace muster::client {
namespace {

IdSet listed_in(const std::string& path) {
  return IdSet::parse(trim(os::try_read_file(path).value_or(""))).value_or(IdSet{});
}

}  // namespace

Locality enclosing_part(const IdSet& cpus, const std::string& system) {
  if (cpus.empty()) return Locality::host;
  const std::string first = fmt::format("{}/cpu/cpu{}", system, cpus.front());
  const auto holds = [&](const std::string& path) { return listed_in(path).contains(cpus); };
  if (cpus.size() == 1 || holds(first + "/topology/thread_siblings_list")) return Locality::core;

  bool one_node = false;
  const IdSet nodes = listed_in(system + "/node/online");
  for (const auto node : nodes) {
    one_node = one_node || holds(fmt::format("{}/node/node{}/cpulist", system, node));
  }
  // Callers compare localities, so a part counts only if the wider ones hold the CPUs too. A cache
  // may span NUMA nodes, and a node packages.
  if (!holds(first + "/topology/core_siblings_list")) return Locality::host;
  if (!one_node && !nodes.empty()) return Locality::package;
  for (int cache = 0;; ++cache) {
    const IdSet sharers = listed_in(fmt::format("{}/cache/index{}/shared_cpu_list", first, cache));
    if (sharers.empty()) return Locality::numa;
    if (sharers.contains(cpus)) return Locality::cache;
  }
}

}  // namespace muster::client
