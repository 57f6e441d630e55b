#include "base/json.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

namespace muster {
namespace {

// Printable ASCII, with no quote or backslash.
bool is_plain(std::string_view text) {
  using Block = signed char __attribute__((vector_size(16)));
  Block special{};
  const auto look = [&](const char* bytes, std::size_t count) {
    Block block = Block{} + ' ';
    std::memcpy(&block, bytes, count);
    special |= (block < ' ') | (block == '"') | (block == '\\');
  };
  if (text.size() < sizeof(Block)) {
    if (!text.empty()) look(text.data(), text.size());
  } else {
    const std::size_t last = text.size() - sizeof(Block);
    for (std::size_t at = 0; at < last; at += sizeof(Block)) look(&text[at], sizeof(Block));
    look(&text[last], sizeof(Block));
  }
  return std::bit_cast<std::array<std::uint64_t, 2>>(special) == std::array<std::uint64_t, 2>{};
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  // Nearly every line of a job's output needs no escape, and the library takes a byte at a time.
  if (is_plain(text)) {
    out.append(1, '"').append(text).push_back('"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

}  // namespace muster
