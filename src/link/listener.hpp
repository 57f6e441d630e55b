#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "link/contact.hpp"
#include "link/tls.hpp"
#include "link/transport.hpp"

namespace muster::link {

// Lets in the same user over a Unix socket, and holders of a new random key over TCP. Strangers,
// wrong keys and clients that say nothing are dropped, and delay nobody.
class Listener {
 public:
  struct Options {
    Transports transports;
    std::string socket;      // The Unix socket's name. Empty: a random one.
    std::string interfaces;  // As for os::local_addresses. Empty: no TCP, and no OpenSSL.
    std::uint16_t port = 0;  // 0: any.
  };
  // May destroy the listener.
  using Accepted = std::function<void(std::unique_ptr<Stream>)>;

  // Throws Error if the name or the port is taken, or if the options leave no transport.
  Listener(os::Loop& loop, const Options& options, Accepted accepted);

  [[nodiscard]] const Contact& contact() const { return contact_; }

 private:
  struct Visitor {
    Handle handshake;
    Handle deadline;
  };

  void open_socket(const std::string& name);
  void open_ports(const std::string& interfaces, std::uint16_t port);
  void challenge(os::Fd socket);

  os::Loop& loop_;
  Accepted accepted_;
  Contact contact_;
  std::optional<Tls> tls_;
  std::vector<Handle> doors_;
  std::map<std::uint64_t, Visitor> visitors_;  // Yet to prove themselves; oldest first.
  std::uint64_t visits_ = 0;
};

}  // namespace muster::link
