#include "pmix/helper.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>

#include "base/text.hpp"
#include "link/channel.hpp"
#include "os/self.hpp"
#include "pmix/server.hpp"

namespace muster::pmix {
namespace {

// Releases don't quite agree on the protocol, so the client's own is the best. Another will do for
// most things.
Api load_libpmix(const std::vector<std::string>& libraries) {
  try {
    for (const std::string& path : libraries) const os::Library loaded(path);
    if (!libraries.empty()) return Api(libraries.back());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next one's error is the clearer.
  }
  return Api("libpmix.so.2");
}

void prepare_process() {
  ::prctl(PR_SET_NAME, "muster-pmix");
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  os::raise_descriptor_limit();
  // libpmix copies every value several times for each reader. Mapped anew each time, large ones
  // would spend most of that on page faults.
  os::reuse_memory(32 << 20);
}

}  // namespace

std::vector<std::string> HelperSetup::arguments() const {
  std::vector<std::string> arguments{std::to_string(name.job), std::to_string(name.rank), host_name,
                                     folder};
  arguments.insert(arguments.end(), libraries.begin(), libraries.end());
  return arguments;
}

HelperSetup HelperSetup::parse(std::span<const std::string> arguments) {
  const auto job = arguments.size() < 4 ? std::nullopt : parse_number<JobId>(arguments[0]);
  const auto host = job ? parse_number<HostId>(arguments[1]) : std::nullopt;
  if (!job || !host) throw UsageError("--as-pmix-helper is for Muster's own use");
  return {{*job, *host}, arguments[2], arguments[3], {arguments.begin() + 4, arguments.end()}};
}

// It never unwinds: libpmix's thread may be using anything, and stopping it takes time.
void run_helper(const HelperSetup& setup) {
  prepare_process();
  os::Loop loop;
  core::Messenger messenger(loop, setup.name);
  link::Channel channel(loop, messenger.router(), link::descriptor_stream(os::Fd(helper_socket)),
                        [](const std::string&) { std::_Exit(0); });
  const Name agent = Name::agent(setup.name.rank);
  messenger.router().attach_parent(channel, agent);
  std::optional<Server> server;
  try {
    server.emplace(loop, messenger, load_libpmix(setup.libraries), setup);
    loop.run();
  } catch (const std::exception& error) {
    messenger.send(agent, wire::HelperFailed{error.what()});
  }
  std::_Exit(0);
}

}  // namespace muster::pmix
