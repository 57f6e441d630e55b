#include "os/tcp.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::os {
namespace {

// An IPv4 or IPv6 socket address. The port is at the same place in both.
union IpAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;

  [[nodiscard]] bool is_v4() const { return any.sa_family == AF_INET; }
  [[nodiscard]] socklen_t size() const { return is_v4() ? sizeof v4 : sizeof v6; }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return is_v4() ? std::span<const std::byte>(std::as_bytes(std::span(&v4.sin_addr, 1)))
                   : std::as_bytes(std::span(&v6.sin6_addr, 1));
  }
  [[nodiscard]] std::string text() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return ::inet_ntop(any.sa_family, bytes().data(), text.data(), text.size());
  }
};

std::optional<IpAddress> parse_ip(const std::string& text, std::uint16_t port = 0) {
  const bool v6 = text.find(':') != std::string::npos;
  const sa_family_t family = v6 ? AF_INET6 : AF_INET;
  IpAddress address{.v6 = {.sin6_family = family, .sin6_port = htons(port)}};
  void* const bytes = v6 ? static_cast<void*>(&address.v6.sin6_addr) : &address.v4.sin_addr;
  if (::inet_pton(family, text.c_str(), bytes) != 1) return std::nullopt;
  return address;
}

// A link-local address means nothing to another host.
std::optional<IpAddress> routable_address(const ifaddrs& interface) {
  const sockaddr* const address = interface.ifa_addr;
  if (address == nullptr || (interface.ifa_flags & IFF_UP) == 0) return std::nullopt;
  if (address->sa_family == AF_INET) {
    return IpAddress{.v4 = *reinterpret_cast<const sockaddr_in*>(address)};
  }
  const auto* const v6 = reinterpret_cast<const sockaddr_in6*>(address);
  if (address->sa_family != AF_INET6 || v6->sin6_scope_id != 0) return std::nullopt;
  return IpAddress{.v6 = *v6};
}

bool in_subnet(const IpAddress& address, std::string_view subnet) {
  const auto parts = split(subnet, '/');
  const auto network = parse_ip(std::string(parts[0]));
  const std::size_t width = address.bytes().size() * 8;
  const auto bits = parts.size() == 1 ? width : parse_number<std::size_t>(parts[1]);
  if (!network || network->is_v4() != address.is_v4() || !bits || *bits > width) return false;
  for (std::size_t bit = 0; bit < *bits; ++bit) {
    const std::byte difference = address.bytes()[bit / 8] ^ network->bytes()[bit / 8];
    if ((difference & (std::byte{0x80} >> (bit % 8))) != std::byte{}) return false;
  }
  return true;
}

std::pair<Fd, IpAddress> socket_for(const Endpoint& endpoint) {
  const auto address = parse_ip(endpoint.address, endpoint.port);
  if (!address) throw Error(endpoint.address + " is not an IP address");
  const int flags = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
  return {Fd(check(::socket(address->any.sa_family, flags, 0), endpoint.text())), *address};
}

}  // namespace

std::optional<Endpoint> Endpoint::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string address(text.substr(0, colon));
  if (address.starts_with('[') && address.ends_with(']')) {
    address = address.substr(1, address.size() - 2);
  }
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port || !parse_ip(address)) return std::nullopt;
  return Endpoint{address, *port};
}

std::string Endpoint::text() const {
  const bool v6 = address.find(':') != std::string::npos;
  return (v6 ? "[" + address + "]" : address) + ":" + std::to_string(port);
}

std::vector<std::string> local_addresses(std::string_view interfaces) {
  ifaddrs* first = nullptr;
  check(::getifaddrs(&first), "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::vector<std::string> picked;
  for (const ifaddrs* interface = first; interface != nullptr; interface = interface->ifa_next) {
    const auto address = routable_address(*interface);
    const auto picks = [&](std::string_view choice) {
      if (choice == "all") return (interface->ifa_flags & IFF_LOOPBACK) == 0;
      return choice == interface->ifa_name || in_subnet(*address, choice);
    };
    if (address && std::ranges::any_of(split(interfaces, ','), picks)) {
      picked.push_back(address->text());
    }
  }
  if (!picked.empty()) return picked;  // The kernel lists IPv4 first.
  if (interfaces == "all") return {"127.0.0.1"};
  throw UsageError("this host has no network interface '" + std::string(interfaces) + "'");
}

Fd listen_tcp(Endpoint& endpoint) {
  auto [socket, address] = socket_for(endpoint);
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  socklen_t size = address.size();
  if (::bind(socket.get(), &address.any, size) < 0 || ::listen(socket.get(), SOMAXCONN) < 0 ||
      ::getsockname(socket.get(), &address.any, &size) < 0) {
    throw_errno("cannot listen on " + endpoint.text());
  }
  endpoint.port = ntohs(address.v4.sin_port);
  return std::move(socket);
}

Fd connect_tcp(const Endpoint& endpoint) {
  auto [socket, address] = socket_for(endpoint);
  if (::connect(socket.get(), &address.any, address.size()) < 0 && errno != EINPROGRESS) {
    throw_errno(endpoint.text());
  }
  return std::move(socket);
}

int connect_error(const Fd& socket) {
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) < 0 ? errno : error;
}

void disable_nagle(const Fd& socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace muster::os
