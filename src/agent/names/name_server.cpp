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
    : messenger_(loop, Name::head()),
      service_(messenger_, core::Directory::Session::everyone),
      clients_(loop, messenger_.router(), [this](Name client) { service_.client_left(client); }),
      listener_(loop, options, [this](std::unique_ptr<link::Stream> stream) {
        keep_alive(stream->read_fd());
        clients_.admit(std::move(stream));
      }) {}

}  // namespace muster::agent
