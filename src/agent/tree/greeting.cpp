#include "agent/tree/greeting.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace muster::agent::greeting {

std::string edition() {
  // Raise it when a message changes that only agents exchange. Unlike the frames' version, it does
  // not part a client from a pool or a name server that is already running.
  constexpr int revision = 2;
  return fmt::format("{}/{}.{}", MUSTER_VERSION, int{wire::protocol_version}, revision);
}

std::string pack(const wire::Welcome& welcome) { return to_hex(wire::encode(welcome)); }

wire::Welcome unpack(std::string_view text) {
  return wire::decode<wire::Welcome>(from_hex(text).value_or(""));
}

}  // namespace muster::agent::greeting
