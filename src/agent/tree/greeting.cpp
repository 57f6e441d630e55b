#include "agent/tree/greeting.hpp"

namespace muster::agent::greeting {

std::string edition() { return MUSTER_VERSION "/" + std::to_string(wire::protocol_version); }

std::string pack(const wire::Welcome& welcome) {
  std::string text;
  for (const unsigned char byte : wire::encode(welcome)) {
    text += static_cast<char>('a' + (byte >> 4));
    text += static_cast<char>('a' + (byte & 0xf));
  }
  return text;
}

wire::Welcome unpack(std::string_view text) {
  Bytes bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    bytes += static_cast<char>(((text[0] - 'a') * 16) + (text[1] - 'a'));
  }
  return wire::decode<wire::Welcome>(bytes);
}

}  // namespace muster::agent::greeting
