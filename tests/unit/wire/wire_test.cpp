#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "wire/messaging.hpp"

namespace muster::wire {
namespace {

Bytes bytes_of(const Frame& frame) {
  const Header header = header_of(frame);
  return Bytes(header.begin(), header.end()) + frame.payload;
}

// Reads the stream in pieces of at most `most` bytes, and writes its frames out again.
Bytes reread(std::string_view stream, std::size_t most) {
  FrameReader reader;
  Bytes again;
  while (!stream.empty()) {
    const std::span<char> space = reader.space();
    const std::size_t count = stream.copy(space.data(), std::min(space.size(), most));
    stream.remove_prefix(count);
    reader.commit(count);
    while (const auto frame = reader.next()) again += bytes_of(*frame);
  }
  return again;
}

TEST(Frames, SurviveHoweverTheStreamIsCut) {
  Bytes stream;
  std::uint32_t number = 0;
  for (const std::size_t size : {0, 1, 0, 16347, 16348, 16349, 3, 40000, 0}) {
    ++number;
    stream += bytes_of({.from = {number, 2},
                        .to = {3, 0xffffffff},
                        .tag = number << 20,
                        .kind = static_cast<Frame::Kind>(number % 4),
                        .id = std::uint64_t{number} << 40,
                        .payload = Bytes(size, static_cast<char>(number))});
  }
  for (const std::size_t most : {1, 35, 36, 37, 4096, 1 << 20}) {
    EXPECT_TRUE(reread(stream, most) == stream) << most;
  }
  const Bytes large = bytes_of({.payload = Bytes(20 << 20, 'x')}) + stream;
  EXPECT_TRUE(reread(large, 1 << 20) == large);
}

TEST(Frames, AForeignOrDamagedHeaderIsRefused) {
  // The magic, the version, the kind and the top of the length.
  for (const std::size_t place : {0, 1, 2, 3, 35}) {
    Bytes stream = bytes_of({});
    stream[place] = '\x7f';
    EXPECT_THROW(reread(stream, 100), Error) << place;
  }
}

TEST(Frames, AClaimedLengthTakesNoMemory) {
  Bytes stream = bytes_of({});
  stream[35] = '\x3f';
  FrameReader reader;
  reader.commit(stream.copy(reader.space().data(), stream.size()));
  EXPECT_FALSE(reader.next());
  EXPECT_LE(reader.space().size(), 4U << 20);
}

TEST(Codec, TakesExactlyOneMessage) {
  const Bytes bytes = encode(Multicast{{1, 2, 9}, 7, "inner"});
  const auto message = decode<Multicast>(bytes);
  EXPECT_EQ(message.hosts.text() + message.inner, "1-2,9inner");
  EXPECT_EQ(message.inner_tag, 7U);
  EXPECT_THROW(decode<Multicast>(bytes + "x"), Error);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode<Multicast>(bytes.substr(0, size)), Error) << size;
  }
}

TEST(Codec, DamageIsRefusedOrReadsAsWhatItNowSays) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    Bytes bytes = encode(Multicast{{1, 2, 9}, 7, "inner"});
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const auto message = decode<Multicast>(bytes);
      ASSERT_EQ(encode(message), bytes);
      ASSERT_EQ(IdSet::parse(message.hosts.text()), message.hosts);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace muster::wire
