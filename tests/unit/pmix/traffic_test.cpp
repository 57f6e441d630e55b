#include "pmix/traffic.hpp"

#include <gtest/gtest.h>
#include <netinet/in.h>

#include <array>
#include <vector>

#include "base/error.hpp"

namespace muster::pmix {
namespace {

using namespace std::string_literals;
using Seen = Observer::Seen;

Bytes with_header(const Bytes& body, std::uint32_t length) {
  const std::array<std::uint32_t, 4> header{0, 0, length, 0};
  return Bytes(reinterpret_cast<const char*>(header.data()), sizeof header) + body;
}

Bytes message(const Bytes& body) { return with_header(body, htonl(body.size())); }

Bytes greeting_body() { return "native\0\0\0\0\2xy\0job\0\0\0\1\2"s + "5.0.8\0v41\0\1hash\0"s; }

TEST(Greeting, NamesTheRankAndAsksForNoByteBeyondItself) {
  const Bytes whole = with_header(greeting_body(), greeting_body().size());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::size_t lacking = Greeting::lacks(whole.substr(0, size));
    EXPECT_TRUE(lacking > 0 && size + lacking <= whole.size());
  }
  EXPECT_EQ(Greeting::lacks(whole), 0U);
  const Greeting greeting = Greeting::parse(whole);
  EXPECT_FALSE(greeting.tool);
  EXPECT_EQ(greeting.job, "job");
  EXPECT_EQ(greeting.rank, 258U);
}

TEST(Greeting, IsRefusedIfCutShortOrTooLong) {
  for (std::size_t size = 0; size < greeting_body().find("v41"); ++size) {
    EXPECT_THROW(Greeting::parse(with_header(greeting_body().substr(0, size), size)), Error);
  }
  EXPECT_THROW(Greeting::lacks(with_header("", 1U << 20)), Error);
}

TEST(Observer, SeesTheSameHoweverTheStreamIsCut) {
  const Bytes lookalike = message("\2\3\2\1job\0\xfe\xff\xff\xff\x0f"s);
  const Bytes stream = message("\2\2"s + Bytes(600, 'x') + lookalike) + message("") +
                       message("\2\3\2\1job\0\2\1"s) + lookalike +
                       message("\0\0\0\1\3job\0\xff\xff\xff\xfe"s) + message("\0\0\0\1\2"s);
  for (std::size_t step = 1; step <= stream.size(); ++step) {
    std::vector<Seen> seen;
    Observer observer("job", [&](Seen what) { seen.push_back(what); });
    for (std::size_t at = 0; at < stream.size(); at += step) observer.feed(stream.substr(at, step));
    EXPECT_EQ(seen, (std::vector{Seen::commit, Seen::job_fence, Seen::job_fence, Seen::commit}));
  }
}

}  // namespace
}  // namespace muster::pmix
