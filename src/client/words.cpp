#include "client/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"

namespace muster::client {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view empty_word = "%";

struct MappingBlock {
  std::uint64_t first_host = 0;
  std::uint32_t hosts = 0;
  std::uint32_t width = 0;
};

std::optional<std::vector<MappingBlock>> read_blocks(std::string_view text) {
  constexpr std::string_view start = "(vector,(";
  if (!text.starts_with(start) || !text.ends_with("))")) return std::nullopt;
  std::vector<MappingBlock> blocks;
  for (const std::string_view block : split(text.substr(start.size()), '(')) {
    const auto words = split(block.substr(0, block.find(')')), ',');
    if (words.size() != 3) return std::nullopt;
    const auto first = parse_number<std::uint32_t>(words[0]);
    const auto hosts = parse_number<std::uint32_t>(words[1]).value_or(0);
    const auto width = parse_number<std::uint32_t>(words[2]).value_or(0);
    if (!first || hosts == 0 || width == 0) return std::nullopt;
    blocks.push_back({*first, hosts, width});
  }
  return blocks;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  text.reserve((bytes.size() * 4 + 2) / 3);
  unsigned bits = 0;
  unsigned count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) text += base64_digits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += base64_digits[bits << (6 - count) & 63];
  return text;
}

std::optional<Bytes> from_base64(std::string_view text) {
  static constexpr auto values = [] {
    std::array<std::uint8_t, 256> table{};
    table.fill(64);
    for (std::uint8_t value = 0; value < 64; ++value) table[base64_digits[value]] = value;
    return table;
  }();
  Bytes bytes;
  bytes.reserve(text.size() * 3 / 4);
  unsigned bits = 0;
  unsigned count = 0;
  for (const char digit : text) {
    const unsigned value = values[static_cast<unsigned char>(digit)];
    if (value == 64) return std::nullopt;
    bits = bits << 6 | value;
    for (count += 6; count >= 8; count -= 8) bytes += static_cast<char>(bits >> (count - 8));
  }
  if (count == 6 || (bits & ((1U << count) - 1)) != 0) return std::nullopt;
  return bytes;
}

std::string escape(std::string_view bytes) {
  if (bytes.empty()) return std::string(empty_word);
  std::string word;
  for (const char byte : bytes) {
    const bool plain =
        byte > ' ' && byte <= '~' && std::string_view("%=\\").find(byte) == std::string_view::npos;
    word += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<std::uint8_t>(byte));
  }
  return word;
}

Bytes unescape(std::string_view word) {
  if (word == empty_word) return {};
  Bytes bytes;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const Bytes escaped = word[at] == '%' ? from_hex(word.substr(at + 1, 2)).value_or("") : "";
    bytes += escaped.empty() ? word[at] : escaped[0];
    at += 2 * escaped.size();
  }
  return bytes;
}

std::optional<std::vector<IdSet>> read_process_mapping(std::string_view text, Rank size) {
  const auto blocks = read_blocks(text);
  if (!blocks) return std::nullopt;
  std::map<std::uint64_t, IdSet> by_host;
  for (Rank next = 0; next < size;) {  // The list repeats until all ranks are placed.
    for (const MappingBlock& block : *blocks) {
      for (std::uint32_t host = 0; host < block.hosts && next < size; ++host) {
        const Rank count = std::min(block.width, size - next);
        by_host[block.first_host + host].insert(IdSet::Range{next, next + count - 1});
        next += count;
      }
    }
  }
  std::vector<IdSet> hosts;
  hosts.reserve(by_host.size());
  for (auto& [host, ranks] : by_host) hosts.push_back(std::move(ranks));
  return hosts;
}

}  // namespace muster::client
