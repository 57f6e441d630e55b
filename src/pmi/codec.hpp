#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.hpp"

// The two PMI wire formats, for servers and clients alike.
namespace muster::pmi {

constexpr std::size_t longest_job_name = 256;
constexpr std::size_t longest_key = 64;
constexpr std::size_t longest_value = 1024;
// Room for a barrier that lists a million ranks, or a spawn with a full command line.
constexpr std::size_t longest_line = std::size_t{8} << 20;
constexpr std::size_t longest_frame = std::size_t{64} << 10;

enum class Version : std::uint8_t {
  one,  // "cmd=put key=k value=v\n", or a block of lines from "mcmd=spawn" to "endcmd"
  two,  // Six characters of length, then "cmd=kvs-put;key=k;value=v;"
};

struct Message {
  using Field = std::pair<std::string, std::string>;

  std::string command;
  std::vector<Field> fields;  // In order. A key may come more than once.

  // The first value of that key, or null.
  [[nodiscard]] const std::string* find(std::string_view key) const;
  // These throw Error if it is missing, or not a number.
  [[nodiscard]] const std::string& text(std::string_view key) const;
  [[nodiscard]] std::int64_t number(std::string_view key) const;

  bool operator==(const Message&) const = default;
};

// Whether a value would arrive as it was sent. PMI-1 has no way to quote.
bool can_carry(Version version, std::string_view value);
// All the message's values must be such.
Bytes encode(Version version, const Message& message);

// Cuts a stream of bytes into messages. Every stream starts in version one.
class Decoder {
 public:
  void feed(std::string_view bytes);
  // Throws Error on a malformed or oversized message; the stream is then of no more use. The
  // error's text is a noun phrase: "a line without cmd=: ...".
  std::optional<Message> next();
  void switch_to(Version version) { version_ = version; }
  [[nodiscard]] Version version() const { return version_; }
  // Bytes that are not yet a whole message.
  [[nodiscard]] std::size_t pending() const { return buffer_.size() - begin_; }

 private:
  std::optional<Message> next_line();
  std::optional<Message> next_frame();
  std::optional<std::string_view> take_until(std::string_view terminator);

  Version version_ = Version::one;
  Bytes buffer_;
  std::size_t begin_ = 0;
  std::size_t searched_ = 0;  // So many bytes from begin_ hold no terminator.
};

// The start of some bytes, quoted and safe to print.
std::string excerpt(std::string_view bytes);

}  // namespace muster::pmi
