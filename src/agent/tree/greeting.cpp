#include "agent/tree/greeting.hpp"

#include "base/text.hpp"

namespace muster::agent::greeting {

std::string edition() { return MUSTER_VERSION "/" + std::to_string(wire::protocol_version); }

std::string pack(const wire::Welcome& welcome) { return to_hex(wire::encode(welcome)); }

wire::Welcome unpack(std::string_view text) {
  return wire::decode<wire::Welcome>(from_hex(text).value_or(""));
}

}  // namespace muster::agent::greeting
