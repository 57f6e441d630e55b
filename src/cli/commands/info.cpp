#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "cli/options/draft.hpp"
#include "cli/options/help.hpp"
#include "cli/subcommand.hpp"
#include "link/transport.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "os/self.hpp"
#include "os/topology.hpp"
#include "plan/allocation.hpp"
#include "plan/host_list.hpp"
#include "tune/program_file.hpp"

namespace muster::cli {
namespace {

std::string describe_transports(const link::Transports& allowed) {
  std::string out = "\nTransports, by priority:\n";
  for (const link::TransportInfo& info : link::transport_table) {
    out += fmt::format("  {:<6}{:>3}  {}{}\n", info.name, info.priority, info.summary,
                       allowed.allows(info.transport) ? "" : " (excluded)");
  }
  return out;
}

std::string describe_topology(const plan::Topology& topology, std::string_view name) {
  using plan::Level;
  std::string out = fmt::format("\nTopology of {}:\n  CPUs      {}\n", name, topology.cpus.text());
  if (topology.quota > 0) out += fmt::format("  quota     {} CPUs\n", topology.quota);
  for (const Level level :
       {Level::package, Level::numa, Level::l3cache, Level::core, Level::hwthread}) {
    if (topology.has(level))
      out += fmt::format("  {:<10}{}\n", name_of(level), topology.count(level));
  }
  for (const plan::Gpu& gpu : topology.gpus) {
    out += fmt::format("  GPU {:<5} near CPUs {}\n", gpu.id, gpu.cpus.text());
  }
  return out;
}

std::string describe_allocation(const Environment& environment) {
  const auto allocation = plan::find_allocation(
      environment, [](const std::string& path) { return os::read_file(path); });
  if (!allocation) return "";
  std::vector<std::string_view> names;
  std::uint64_t slots = 0;
  for (const plan::HostEntry& host : allocation->hosts) {
    names.push_back(host.name);
    slots += host.slots.value_or(0);
  }
  return fmt::format("\n{} allocation:\n  {} slots on {}\n", allocation->scheduler, slots,
                     plan::compress_hosts(names));
}

// Beside each folder of PATH, in LD_LIBRARY_PATH, and where distributions put them.
std::string describe_mpis(const Environment& environment) {
  std::vector<std::string> folders =
      split_list(lookup(environment, "LD_LIBRARY_PATH").value_or(""), ':');
  for (const std::string& folder : split_list(lookup(environment, "PATH").value_or(""), ':')) {
    folders.push_back(folder + "/../lib");
  }
  for (const char* pattern : {"lib/*-linux-gnu*", "lib64/*mpi*/lib", "local/lib"}) {
    for (std::string& folder : os::matching("/usr/", pattern)) folders.push_back(std::move(folder));
  }
  std::string out;
  std::set<std::string> seen;
  for (const std::string& folder : folders) {
    for (const char* pattern : {"libmpi.so.*", "libmpich.so.*"}) {
      for (const std::string& link : os::matching(folder + "/", pattern)) {
        const std::string path = os::real_path(link);
        if (!seen.insert(path).second) continue;
        const bool open_mpi = tune::ProgramFile(path).linkage().needs("libopen-pal");
        out += fmt::format("  {:<10}{}\n", open_mpi ? "Open MPI" : "MPICH", path);
      }
    }
  }
  return "\nMPIs found:\n" + (out.empty() ? "  none\n" : out);
}

}  // namespace

int info_command(Arguments arguments) {
  std::string file;
  std::string include;
  std::string exclude;
  if (!Subcommand("info", "Shows the transports, the topology and the MPIs found.")
           .optional("--topology", &file, "Show this hwloc XML file in place of this host")
           .optional("--include-transports", &include, "Mark all but these as excluded")
           .optional("--exclude-transports", &exclude, "Mark these as excluded")
           .parse(arguments)) {
    return 0;
  }
  const Environment environment = os::current_environment();
  const plan::Topology topology = file.empty()
                                      ? os::discover_topology(plan::Detail::devices, environment)
                                      : os::load_topology(file, environment);
  print(version_text() + describe_transports({split_list(include), split_list(exclude)}) +
        describe_topology(topology, file.empty() ? os::host_name() : file) +
        describe_allocation(environment) + describe_mpis(environment));
  return 0;
}

}  // namespace muster::cli
