#include "pmix/traffic.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace muster::pmix {
namespace {

using namespace std::string_view_literals;

// Every message starts with its sender's index, a tag, the length of the body, and padding.
constexpr std::size_t header_size = sizeof(std::size_t) == 8 ? 16 : 12;
constexpr std::size_t length_offset = 8;
constexpr std::size_t longest_greeting = 128 << 10;  // As in libpmix.
constexpr std::size_t examined_bytes = 512;

std::uint32_t raw_number(std::string_view bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

class GreetingFields {
 public:
  explicit GreetingFields(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) throw Error("sent a malformed PMIx greeting");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::string_view text() {
    const std::string_view taken = bytes(rest_.find('\0'));
    bytes(1);
    return taken;
  }
  std::uint32_t number() { return ntohl(raw_number(bytes(4))); }

 private:
  std::string_view rest_;
};

}  // namespace

std::size_t Greeting::lacks(std::string_view bytes) {
  if (bytes.size() < header_size) return header_size - bytes.size();
  // In this message alone, the length is in the host's byte order.
  const std::size_t length = raw_number(bytes.substr(length_offset));
  if (length > longest_greeting) throw Error("sent an oversized PMIx greeting");
  return header_size + length - bytes.size();
}

Greeting Greeting::parse(std::string_view bytes) {
  constexpr char last_kind = 15;
  GreetingFields fields(bytes);
  fields.bytes(header_size);
  fields.text();                  // The kind of credential,
  fields.bytes(fields.number());  // and the credential.
  const char kind = fields.bytes(1).front();
  if ((kind & ~last_kind) != 0) throw Error("sent a malformed PMIx greeting");
  if (kind != 0) return {.tool = true};
  Greeting greeting{.job = std::string(fields.text()), .rank = fields.number()};
  // libpmix trusts the version to have its dots.
  if (std::ranges::count(fields.text(), '.') < 2) throw Error("sent a malformed PMIx greeting");
  return greeting;
}

void Observer::feed(std::string_view bytes) {
  const auto fill = [&](std::size_t size) {
    const std::size_t count = std::min(bytes.size(), size - std::min(size, start_.size()));
    start_ += bytes.substr(0, count);
    bytes.remove_prefix(count);
    return start_.size() >= size;
  };
  while (bytes.size() > skip_) {
    bytes.remove_prefix(std::exchange(skip_, 0));
    if (!fill(header_size)) return;
    const std::size_t length = ntohl(raw_number(std::string_view(start_).substr(length_offset)));
    const std::size_t wanted = std::min(length, examined_bytes);
    if (!fill(header_size + wanted)) return;
    examine(std::string_view(start_).substr(header_size));
    start_.clear();
    skip_ = length - wanted;
  }
  skip_ -= bytes.size();
}

// A body starts with a count of one, and the command. Up to PMIx 3 a number takes four bytes; since
// then, seven bits to a byte.
void Observer::examine(std::string_view body) const {
  constexpr char commit = 2;
  constexpr char fence = 3;
  constexpr char finalize = 5;
  const bool old = body.starts_with('\0');
  const std::size_t place = old ? 4 : 1;
  if (body.size() <= place) return;
  const std::string_view all_ranks = old ? "\0\xff\xff\xff\xfe"sv : "\0\xfe\xff\xff\xff\x0f"sv;
  if (body[place] == commit) {
    seen_(Seen::commit);
  } else if (body[place] == finalize) {
    seen_(Seen::finalize);
  } else if (body[place] == fence &&
             body.find(job_ + std::string(all_ranks)) != std::string_view::npos) {
    seen_(Seen::job_fence);
  }
}

}  // namespace muster::pmix
