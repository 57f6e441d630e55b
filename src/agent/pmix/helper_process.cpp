#include "agent/pmix/helper_process.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "os/processes.hpp"
#include "os/self.hpp"
#include "tune/devices.hpp"

namespace muster::agent {
namespace {

Environment helper_environment(pid_t client) {
  Environment environment = os::current_environment();
  std::erase_if(environment, [](const auto& entry) {
    return entry.first.starts_with("PMIX_") && !entry.first.ends_with("_verbose");
  });
  for (auto& [name, value] :
       os::process_variables(client, {"LD_LIBRARY_PATH", "PMIX_PREFIX", "PMIX_INSTALL_PREFIX"})) {
    environment[name] = std::move(value);
  }
  // The only store that all releases share, and no probe for munge.
  environment["PMIX_MCA_gds"] = "hash";
  environment["PMIX_MCA_psec"] = "native";
  // For the topology that libpmix shares with the ranks. hwloc's plug-ins add only what they know
  // of GPUs, and the PCI bus only where GPUs and fabrics are; both take longer than all the rest.
  const tune::Devices devices = tune::find_devices();
  const bool plain = devices.gpu.empty() && devices.fabric.empty();
  if (devices.gpu.empty()) environment.try_emplace("HWLOC_PLUGINS_PATH", "");
  environment.try_emplace("HWLOC_COMPONENTS", plain ? "-x86,-linux:pci,-linux:io" : "-x86");
  environment.try_emplace("HWLOC_LIBXML", "0");
  environment.try_emplace("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");  // For large values only.
  return environment;
}

}  // namespace

HelperProcess::HelperProcess(const Context& context, Order order, std::function<void()> lost)
    : name_(Name::helper(context.host(), order.number)),
      folder_(fmt::format("{}/pmix-{}", context.folders.make(Folders::In::shared_memory),
                          order.number)) {
  auto [ours, theirs] = os::make_socket_pair();
  const os::Fd null = os::open_null();
  os::Command command{
      .path = "/proc/self/exe",
      .argv = pmix::HelperSetup{name_, order.host_name, folder_.path(), std::move(order.libraries)}
                  .arguments(),
      .shared_environment = os::share(helper_environment(order.client)),
      .descriptors = {{null.get(), STDIN_FILENO},
                      {null.get(), STDOUT_FILENO},
                      {order.verbose ? STDERR_FILENO : null.get(), STDERR_FILENO},
                      {theirs.get(), pmix::helper_socket}}};
  command.argv.insert(command.argv.begin(), {"muster", "--as-pmix-helper"});
  child_ = context.children.start(command);
  channel_ = std::make_unique<link::Channel>(
      context.loop, context.messenger.router(), link::descriptor_stream(std::move(ours)),
      [lost = std::move(lost)](const std::string&) { lost(); });
  context.messenger.router().attach_peer(*channel_, name_);
}

void HelperProcess::kill(const std::function<void()>& gone) {
  channel_.reset();
  if (!child_->running()) return gone();
  child_->on_exit([gone](const os::Exit&) { gone(); });
  child_->signal(SIGKILL);
}

}  // namespace muster::agent
