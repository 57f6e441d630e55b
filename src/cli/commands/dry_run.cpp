#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "cli/options/launch.hpp"
#include "core/head/roster.hpp"
#include "os/self.hpp"
#include "os/topology.hpp"
#include "plan/draw.hpp"

namespace muster::cli {
namespace {

// As the head would number them, if all were like this one.
std::vector<plan::Host> imagined_hosts(const Launch& launch, const std::string& own_name) {
  const auto topology = std::make_shared<plan::Topology>(
      launch.topology_file.empty()
          ? os::discover_topology(launch.pool.start.detail, launch.job.environment.unpack())
          : os::load_topology(launch.topology_file, launch.job.environment.unpack()));
  if (launch.pool.hosts.empty()) return {{.entry = {.name = own_name}, .topology = topology}};
  std::vector<plan::Host> hosts;
  hosts.reserve(launch.pool.hosts.size());
  std::optional<std::size_t> own;
  HostId next = 1;
  for (const plan::HostEntry& entry : launch.pool.hosts) {
    if (!entry.user.empty() || !core::names_own_host(entry.name, own_name)) {
      hosts.push_back({next++, entry, topology});
    } else if (!own) {
      own = hosts.size();
      hosts.push_back({0, entry, topology});
    } else if (auto& slots = hosts[*own].entry.slots; slots && entry.slots) {
      *slots += *entry.slots;
    }
  }
  return hosts;
}

}  // namespace

int dry_run(const Launch& launch) {
  if (launch.pool_name) throw UsageError("--dry-run can't tell where a pool will have room");
  const std::string own_name = os::host_name();
  const std::vector<plan::Host> hosts = imagined_hosts(launch, own_name);
  std::vector<plan::App> apps = launch.job.apps;
  for (plan::App& app : apps) {
    for (plan::HostEntry& entry : app.hosts) {
      if (entry.user.empty() && core::names_own_host(entry.name, own_name))
        entry.name = "localhost";
    }
  }
  const plan::Plan plan = plan::place(apps, launch.job.policy, hosts);
  if (launch.json) {
    plan::write_json(plan, hosts, print);
    return 0;
  }
  if (launch.topology_file.empty() && plan.hosts() != IdSet{0}) {
    print("Other hosts are taken to be like this one; --topology describes them.\n");
  }
  print(plan::draw(plan, hosts));
  return 0;
}

}  // namespace muster::cli
