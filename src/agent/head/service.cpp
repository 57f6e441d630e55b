#include "agent/head/service.hpp"

#include "agent/agent.hpp"
#include "agent/head/consoles.hpp"
#include "core/head/head.hpp"
#include "link/clients.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"
#include "os/tcp.hpp"
#include "os/topology.hpp"

namespace muster::agent {
namespace {

std::uint16_t free_port() {
  os::Endpoint endpoint{"127.0.0.1"};
  os::listen_tcp(endpoint);
  return endpoint.port;
}

// The head's engine, joined to its agent and its clients.
class HeadService {
 public:
  HeadService(Agent& agent, HeadSetup& setup, os::Fd owner)
      : context_(agent.context()),
        shared_(setup.shared),
        consoles_(context_.loop, agent.machine()),
        clients_(context_.loop, context_.messenger.router(),
                 std::bind_front(&HeadService::client_left, this)),
        head_(context_.messenger,
              {.pool_name = setup.name,
               .pool_token = setup.token,
               .shared = setup.shared,
               .hosts = context_.pool.hosts,
               .own_name = os::host_name(),
               .own_topology = os::discover_topology(setup.own_detail, os::current_environment()),
               .open_console = std::bind_front(&Consoles::open, &consoles_),
               .free_port = free_port}),
        stops_(context_.messenger.on<wire::StopPool>([this](Name, wire::StopPool) { stop(); })) {
    admit(std::move(owner));
    if (!setup.listener) return;
    listening_ = os::accept_local(context_.loop, std::move(setup.listener),
                                  [this](os::Fd socket) { admit(std::move(socket)); });
  }

  // A scheduler, or pkill, signals the head as well as the front. That must not cost the grace.
  void terminated(int signal) { shared_ ? stop() : head_.signal_all(signal); }

 private:
  void admit(os::Fd socket) { clients_.admit(link::descriptor_stream(std::move(socket))); }

  void client_left(Name client) {
    constexpr Name owner = Name::client(1);
    head_.client_left(client);
    if (client == owner) context_.quit();
  }

  void stop() {
    listening_.reset();
    head_.stop(context_.quit);
  }

  const Context& context_;
  bool shared_;
  Consoles consoles_;
  link::Clients clients_;
  core::Head head_;

  Handle stops_;
  Handle listening_;
};

}  // namespace

void serve_as_head(HeadSetup setup, os::Fd owner) {
  os::Loop loop;
  Agent agent(loop, 0, std::move(setup.pool), setup.token);
  HeadService service(agent, setup, std::move(owner));
  agent.run([&](int signal) { service.terminated(signal); });
}

}  // namespace muster::agent
