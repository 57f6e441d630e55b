#include "wire/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace muster::wire {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint8_t attached_bit = 0x80;

struct [[gnu::packed]] Fields {
  char m = 'M';
  char u = 'u';
  std::uint8_t version = protocol_version;
  std::uint8_t kind = 0;
  Tag tag = 0;
  JobId from_job = 0;
  Rank from_rank = 0;
  JobId to_job = 0;
  Rank to_rank = 0;
  std::uint64_t id = 0;
  std::uint32_t length = 0;
};

Frame frame_of(const Fields& fields) {
  const auto kind = static_cast<Frame::Kind>(fields.kind & ~attached_bit);
  if (fields.m != 'M' || fields.u != 'u') throw Error("got something that is not a Muster message");
  if (fields.version != protocol_version) {
    throw Error(fmt::format("the peer is another version of Muster: it speaks protocol {}, not {}",
                            int{fields.version}, int{protocol_version}));
  }
  if (kind > Frame::Kind::failure || fields.length > limits::message) {
    throw Error("got a damaged message");
  }
  return {
      .from = {fields.from_job, fields.from_rank},
      .to = {fields.to_job, fields.to_rank},
      .tag = fields.tag,
      .kind = kind,
      .id = fields.id,
      .attachment = (fields.kind & attached_bit) != 0 ? std::make_shared<Attachment>() : nullptr};
}

}  // namespace

Header header_of(const Frame& frame, std::size_t more) {
  const int kind = static_cast<int>(frame.kind) | (frame.attachment ? attached_bit : 0);
  return std::bit_cast<Header>(
      Fields{.kind = static_cast<std::uint8_t>(kind),
             .tag = frame.tag,
             .from_job = frame.from.job,
             .from_rank = frame.from.rank,
             .to_job = frame.to.job,
             .to_rank = frame.to.rank,
             .id = frame.id,
             .length = static_cast<std::uint32_t>(frame.payload.size() + more)});
}

std::span<char> FrameReader::space() {
  if (frame_) {
    // Memory follows the bytes that have come, not the length that a header claims: what is only
    // reserved is never touched. Each step is cleared just before it is filled, while in the cache.
    constexpr std::size_t reserved = std::size_t{64} << 20;
    constexpr std::size_t step = std::size_t{256} << 10;
    Bytes& payload = frame_->payload;
    const std::size_t size = std::min(length_, filled_ + step);
    if (size > payload.capacity()) payload.reserve(std::min(length_, reserved + 4 * filled_));
    payload.resize(size);
    return std::span(payload).subspan(filled_);
  }
  constexpr std::size_t buffer_size = 16384;
  buffer_.resize(buffer_size);
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  return std::span(buffer_).subspan(end_);
}

void FrameReader::commit(std::size_t count) { (frame_ ? filled_ : end_) += count; }

std::optional<Frame> FrameReader::next() {
  if (!frame_) {
    Header header;
    if (end_ - begin_ < header.size()) return std::nullopt;
    begin_ += buffer_.copy(header.data(), header.size(), begin_);
    const auto fields = std::bit_cast<Fields>(header);
    frame_ = frame_of(fields);
    length_ = fields.length;
    filled_ = std::min(length_, end_ - begin_);
    frame_->payload.assign(buffer_, begin_, filled_);
    begin_ += filled_;
  }
  if (filled_ < length_) return std::nullopt;
  return std::exchange(frame_, std::nullopt);
}

}  // namespace muster::wire
