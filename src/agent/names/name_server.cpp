#include "agent/names/name_server.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace muster::agent {
namespace {

// So that the names of a host that vanishes go within two minutes. A Unix socket has no need of it.
void keep_alive(int socket) {
  const auto set = [socket](int level, int option, int value) {
    ::setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
}

}  // namespace

NameServer::NameServer(os::Loop& loop, const link::Listener::Options& options)
    : loop_(loop),
      messenger_(loop, Name::head()),
      service_(messenger_, core::Directory::Session::everyone),
      listener_(loop, options, [this](auto stream) { admit(std::move(stream)); }) {}

void NameServer::admit(std::unique_ptr<link::Stream> stream) {
  keep_alive(stream->read_fd());
  const Name client = Name::client(++last_client_);
  auto channel = std::make_unique<link::Channel>(loop_, messenger_.router(), std::move(stream),
                                                 [this, client](const std::string& /*cause*/) {
                                                   service_.client_left(client);
                                                   clients_.erase(client.rank);
                                                 });
  messenger_.router().attach_peer(*channel, client);
  clients_[client.rank] = std::move(channel);
}

}  // namespace muster::agent
