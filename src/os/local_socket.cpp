#include "os/local_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace muster::os {
namespace {

std::string full_name(const std::string& name) {
  return "muster/" + std::to_string(::geteuid()) + "/" + name;
}

// Makes a socket, and calls bind or connect on it. Nothing if that fails with `expected`.
Fd open_local(const std::string& name, int flags, decltype(&::connect) call, int expected) {
  const std::string path = '\0' + full_name(name);
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() > sizeof address.sun_path) throw UsageError("the name is too long: " + name);
  path.copy(address.sun_path, path.size());
  Fd socket(check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), "socket"));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0) return socket;
  if (errno != expected) throw_errno("cannot use the socket " + name);
  return {};
}

bool same_user(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

class Acceptor final : public Activity {
 public:
  Acceptor(Loop& loop, Fd listener, std::function<void(Fd)> accepted)
      : loop_(loop), listener_(std::move(listener)), accepted_(std::move(accepted)) {
    watch();
  }

 private:
  void watch() {
    next_ = loop_.when_readable(listener_.get(), [this] {
      Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (socket) {
        const auto accepted = accepted_;  // It may destroy this.
        accepted(std::move(socket));
      } else if (errno == EMFILE || errno == ENFILE) {
        next_ = loop_.after(std::chrono::milliseconds(50), [this] { watch(); });
      }
    });
  }

  Loop& loop_;
  Fd listener_;
  std::function<void(Fd)> accepted_;
  Handle next_;
};

}  // namespace

Fd listen_local(const std::string& name) {
  Fd socket = open_local(name, SOCK_NONBLOCK, ::bind, EADDRINUSE);
  if (socket) check(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

Fd connect_local(const std::string& name) {
  Fd socket = open_local(name, 0, ::connect, ECONNREFUSED);
  return socket && same_user(socket) ? std::move(socket) : Fd();
}

Handle accept_all(Loop& loop, Fd listener, std::function<void(Fd)> accepted) {
  return std::make_unique<Acceptor>(loop, std::move(listener), std::move(accepted));
}

Handle accept_local(Loop& loop, Fd listener, std::function<void(Fd)> accepted) {
  return accept_all(loop, std::move(listener), [accepted = std::move(accepted)](Fd socket) {
    if (same_user(socket)) accepted(std::move(socket));
  });
}

std::vector<std::string> list_local(const std::string& prefix) {
  const std::string table = try_read_file("/proc/net/unix").value_or("");
  const std::string marker = " @" + full_name(prefix);
  std::set<std::string> names;  // Each accepted connection repeats its listener's name.
  for (const std::string_view line : split(table, '\n')) {
    const auto at = line.find(marker);
    if (at != std::string_view::npos) names.emplace(line.substr(at + marker.size()));
  }
  return {names.begin(), names.end()};
}

}  // namespace muster::os
