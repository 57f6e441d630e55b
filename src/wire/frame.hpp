#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/ids.hpp"

namespace muster::wire {

// Says what a payload is. Each family of messages counts up from its own base.
using Tag = std::uint32_t;
namespace tags {
constexpr Tag messaging = 0x000;
constexpr Tag job = 0x100;
constexpr Tag client = 0x200;
constexpr Tag wire_up = 0x300;
constexpr Tag tree = 0x400;
constexpr Tag names = 0x500;
constexpr Tag pmi = 0x600;
constexpr Tag pmix = 0x700;
constexpr Tag tools = 0x800;
constexpr Tag library = 0x900;
constexpr Tag user = 0x10000;  // And up: the tags of the library's callers.
}  // namespace tags

// Goes up whenever a message changes after a release.
constexpr std::uint8_t protocol_version = 1;

// What travels beside a frame's bytes within one host: descriptors.
struct Attachment {
  virtual ~Attachment() = default;
};

struct Frame {
  enum class Kind : std::uint8_t { message, request, reply, failure };

  Name from;
  Name to;
  Tag tag = 0;
  Kind kind = Kind::message;
  std::uint64_t id = 0;  // Pairs a reply or a failure with its request.
  Bytes payload;
  std::shared_ptr<Attachment> attachment;
};

// Little-endian: "Mu", version, kind and whether something is attached, tag, from, to, id, length.
using Header = std::array<char, 36>;
// `more` bytes of payload are sent from elsewhere.
Header header_of(const Frame& frame, std::size_t more = 0);

// Cuts a stream of bytes into frames. A large payload is read straight into its place.
class FrameReader {
 public:
  // Where the next bytes go. Call only once next() has given nothing.
  std::span<char> space();
  void commit(std::size_t count);
  // A frame that had something attached comes with an empty Attachment, for the caller to replace.
  // Throws Error on a damaged, oversized or foreign frame; the stream is then of no more use.
  std::optional<Frame> next();

 private:
  Bytes buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::optional<Frame> frame_;  // Its header has come.
  std::size_t length_ = 0;
  std::size_t filled_ = 0;
};

}  // namespace muster::wire
