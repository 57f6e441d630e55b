#include "link/listener.hpp"

#include "base/error.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"

namespace muster::link {

Listener::Listener(os::Loop& loop, const Options& options, Accepted accepted)
    : loop_(loop), accepted_(std::move(accepted)) {
  if (options.transports.allows(Transport::local)) open_socket(options.socket);
  if (options.transports.allows(Transport::tcp) && !options.interfaces.empty()) {
    open_ports(options.interfaces, options.port);
  }
  if (doors_.empty()) throw UsageError("none of the allowed transports can take connections");
}

void Listener::open_socket(const std::string& name) {
  contact_.socket = name.empty() ? "link/" + os::random_token(16) : name;
  os::Fd door = os::listen_local(contact_.socket);
  if (!door) throw Error("the socket " + contact_.socket + " is in use");
  doors_.push_back(os::accept_local(loop_, std::move(door), [accepted = accepted_](os::Fd socket) {
    accepted(socket_stream(std::move(socket)));
  }));
}

void Listener::open_ports(const std::string& interfaces, std::uint16_t port) {
  contact_.key = os::random_token(32);
  tls_.emplace(contact_.key);
  for (const std::string& address : os::local_addresses(interfaces)) {
    os::Endpoint endpoint{address, port};
    try {
      doors_.push_back(os::accept_all(loop_, os::listen_tcp(endpoint),
                                      [this](os::Fd socket) { challenge(std::move(socket)); }));
      contact_.endpoints.push_back(endpoint);
    } catch (const Error&) {
      // An IPv6 address can't be used for its first seconds; the others will do.
      if (contact_.endpoints.empty() || port != 0) throw;
    }
  }
}

void Listener::challenge(os::Fd socket) {
  constexpr std::size_t most_visitors = 512;
  constexpr std::chrono::seconds patience{30};
  if (visitors_.size() == most_visitors) visitors_.erase(visitors_.begin());
  const std::uint64_t visit = ++visits_;
  const auto done = [this, visit](Result<std::unique_ptr<Stream>> stream) {
    const Accepted accepted = accepted_;
    visitors_.erase(visit);
    if (stream) accepted(std::move(*stream));
  };
  visitors_[visit] = {tls_.value().shake_hands(loop_, std::move(socket), Tls::Side::server, done),
                      loop_.after(patience, [this, visit] { visitors_.erase(visit); })};
}

}  // namespace muster::link
