#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "cli/options/launch.hpp"
#include "core/head/roster.hpp"
#include "os/loop.hpp"
#include "os/self.hpp"
#include "os/topology.hpp"
#include "plan/draw.hpp"

namespace muster::cli {
namespace {

// The hosts as a head would number them, if all were like this one.
std::vector<plan::Host> imagined_hosts(const Launch& launch, std::vector<plan::App>& apps) {
  const Environment environment = launch.job.environment.unpack();
  const auto topology = std::make_shared<plan::Topology>(
      launch.topology_file.empty() ? os::discover_topology(launch.pool.start.detail, environment)
                                   : os::load_topology(launch.topology_file, environment));
  os::Loop never_run;
  core::Messenger messenger(never_run, Name::head());
  core::Roster roster(messenger, os::host_name(), {}, {});
  roster.open(launch.pool.hosts);
  roster.unify_names(apps);
  std::vector<plan::Host> hosts(roster.up().begin(), roster.up().end());
  for (plan::Host& host : hosts) host.topology = topology;
  return hosts;
}

}  // namespace

int dry_run(const Launch& launch) {
  if (launch.pool_name) throw UsageError("--dry-run can't tell where a pool will have room");
  std::vector<plan::App> apps = launch.job.apps;
  const std::vector<plan::Host> hosts = imagined_hosts(launch, apps);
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
