#include "agent/head/service.hpp"

#include <map>

#include "agent/agent.hpp"
#include "agent/head/consoles.hpp"
#include "core/head/head.hpp"
#include "link/channel.hpp"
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
  static constexpr std::uint32_t owner_number = 1;

  void admit(os::Fd socket) {
    const std::uint32_t number = ++last_client_;
    auto& channel = clients_[number] = std::make_unique<link::Channel>(
        context_.loop, context_.messenger.router(), link::descriptor_stream(std::move(socket)),
        [this, number](const std::string&) {
          clients_.erase(number);
          head_.client_left(Name::client(number));
          if (number == owner_number) context_.quit();
        });
    context_.messenger.router().attach_peer(*channel, Name::client(number));
  }

  void stop() {
    listening_.reset();
    head_.stop(context_.quit);
  }

  const Context& context_;
  bool shared_;
  Consoles consoles_;
  std::map<std::uint32_t, std::unique_ptr<link::Channel>> clients_;
  core::Head head_;
  std::uint32_t last_client_ = 0;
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
