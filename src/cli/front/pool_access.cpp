#include "cli/front/pool_access.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "agent/head/service.hpp"
#include "base/text.hpp"
#include "cli/front/screen.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"

namespace muster::cli {

PoolAccess::PoolAccess(const std::string& name) : name_(name) { connect(connect_to_pool(name)); }

PoolAccess::PoolAccess(wire::PoolSpec pool, bool shared, plan::Detail own_detail) {
  const std::string token = os::random_token(16);
  std::string name = std::to_string(::getpid());
  guard_.emplace(agent::Folders::Home{token, 0, pool.start.temporary_folder}, [&](os::Fd owner) {
    os::Fd listener = os::listen_local(agent::pool_sockets + name);
    if (!listener) {  // Containers that share a network have the same pids.
      name += "-" + os::random_token(6);
      listener = os::listen_local(agent::pool_sockets + name);
    }
    agent::serve_as_head({std::move(pool), name, token, shared, own_detail, std::move(listener)},
                         std::move(owner));
  });
  connect(guard_->take_socket());
}

void PoolAccess::connect(os::Fd socket) {
  link_.emplace(loop_.emplace(os::Loop::Watches::files), std::move(socket));
  progress_ = show_awaited_hosts(*link_);
}

void PoolAccess::close() {
  progress_.reset();
  link_.reset();
  if (guard_) guard_->wait();
}

Error PoolAccess::loss(const Failure& failure) {
  close();
  if (failure.kind != Failure::Kind::unreachable) return Error(failure.message);
  if (!guard_) return Error("pool " + name_ + " is gone");
  const int status = guard_->wait();
  return Error(fmt::format("lost host {}: its agent {}", os::host_name(),
                           status > status::signal_base
                               ? describe_exit(0, status - status::signal_base)
                               : std::string("has ended")));
}

Handle show_awaited_hosts(HeadLink& link) {
  const auto line = std::make_shared<StatusLine>();
  return link.messenger().on<wire::AwaitingHosts>([line](Name, const wire::AwaitingHosts& hosts) {
    if (hosts.waiting == 0) return line->clear();
    line->show(fmt::format("muster: waiting for {} of {} hosts: {}{}", hosts.waiting, hosts.total,
                           join(hosts.names, ", "),
                           hosts.waiting > hosts.names.size() ? ", ..." : ""));
  });
}

std::optional<std::string> first_lost_host(const wire::PoolStatus& status) {
  for (const auto& host : status.hosts) {
    if (!host.lost.empty()) return fmt::format("host {}: {}", host.name, host.lost);
  }
  return std::nullopt;
}

}  // namespace muster::cli
