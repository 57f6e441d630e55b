#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/fd.hpp"

// TCP sockets that don't block. Addresses are numeric, so nothing here waits for a resolver.
namespace muster::os {

struct Endpoint {
  std::string address;
  std::uint16_t port = 0;

  // Reads "10.0.0.1:80" or "[::1]:80".
  static std::optional<Endpoint> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const Endpoint&) const = default;
};

// This host's addresses, IPv4 first, that a comma-separated list picks: interface names,
// addresses and subnets such as 10.0.0.0/8. "all" picks every interface but loopback, or loopback
// if there is no other. Throws UsageError if nothing is picked.
std::vector<std::string> local_addresses(std::string_view interfaces);

// Port 0 is replaced with the one that the system chose. Throws Error.
Fd listen_tcp(Endpoint& endpoint);
// Starts to connect; the socket turns writable when that is over. Throws Error.
Fd connect_tcp(const Endpoint& endpoint);
// Why the connection failed, or 0.
int connect_error(const Fd& socket);
// Small messages go out at once.
void disable_nagle(const Fd& socket);

}  // namespace muster::os
