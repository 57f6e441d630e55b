#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace muster::link {

enum class Transport : std::uint8_t { local, shell, tcp };

struct TransportInfo {
  Transport transport;
  std::string_view name;  // In include and exclude lists.
  int priority;           // Of those that can carry a link, the highest does.
  std::string_view summary;
};

inline constexpr std::array<TransportInfo, 3> transport_table{{
    {Transport::local, "unix", 90, "Unix socket, between one user's processes on a host"},
    {Transport::shell, "shell", 60, "the remote shell's own stdin and stdout; opens no port"},
    {Transport::tcp, "tcp", 30, "TCP under TLS 1.3, with a key made for each launch"},
}};

// The transports that a link may use.
class Transports {
 public:
  Transports();  // All of them.
  // Only those included, or all but those excluded. Throws UsageError if both lists are given, a
  // name is unknown or nothing is left.
  Transports(const std::vector<std::string>& include, const std::vector<std::string>& exclude);

  [[nodiscard]] bool allows(Transport transport) const;

 private:
  std::vector<Transport> allowed_;
};

}  // namespace muster::link
