#include "agent/pmix/door.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "base/error.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"
#include "pmix/helper.hpp"

namespace muster::agent {

Door::Door(os::Loop& loop, Events events)
    : loop_(loop),
      events_(std::move(events)),
      listener_(os::accept_all(loop, os::listen_tcp(endpoint_),
                               [this](os::Fd connection) { accept(std::move(connection)); })) {}

std::string Door::uri() const {
  return fmt::format("{}.0;tcp4://{}", pmix::server_namespace, endpoint_.text());
}

void Door::put_up_signs(const std::string& folder) const {
  // Tools may or may not leave out the domain. The agent's parent is the launcher that users see.
  const std::string host = os::host_name();
  for (const std::string& name : std::set{host, host.substr(0, host.find('.'))}) {
    os::write_private_file(fmt::format("{}/pmix.{}.tool.{}", folder, name, ::getppid()),
                           uri() + "\n4.1.0\n");
  }
}

void Door::accept(os::Fd connection) {
  const auto socket = peer_socket(connection);
  if (!socket || socket->user != ::geteuid()) return;
  os::set_nonblocking(connection.get());
  const auto newcomer =
      newcomers_.insert(newcomers_.end(), Newcomer{{std::move(connection), *socket}});
  newcomer->watch = loop_.when_readable(newcomer->visitor.connection.get(),
                                        [this, newcomer] { listen_to(newcomer); });
}

void Door::listen_to(std::list<Newcomer>::iterator newcomer) {
  Visitor& visitor = newcomer->visitor;
  std::optional<pmix::Greeting> greeting;
  try {
    while (const std::size_t lacking = pmix::Greeting::lacks(visitor.bytes)) {
      Bytes more(lacking, '\0');
      const auto count = os::read_some(visitor.connection.get(), more.data(), more.size());
      if (!count) return;
      if (*count == 0) return void(newcomers_.erase(newcomer));
      visitor.bytes.append(more, 0, *count);
    }
    greeting = pmix::Greeting::parse(visitor.bytes);
  } catch (const Error& error) {
    events_.refused(visitor, error.what());
  }
  newcomer->watch.reset();
  if (greeting) events_.greeted(std::move(visitor), *greeting);
  newcomers_.erase(newcomer);
}

}  // namespace muster::agent
