#include <gtest/gtest.h>

#include <random>

#include "core/head/verdict.hpp"
#include "core/output/dedup.hpp"
#include "core/output/format.hpp"
#include "core/output/outlet.hpp"
#include "core/tools/stack_tree.hpp"
#include "support/manual_clock.hpp"

namespace muster::core {
namespace {

using namespace std::chrono_literals;
using test::ManualClock;

struct OutletTest : testing::Test {
  ManualClock clock;
  std::string shown;
  Outlet outlet{clock, [this](const Bytes& bytes, const Receipt&) { shown += bytes; }};

  void write(Rank rank, const std::string& text, const std::string& label = "") {
    outlet.take({.writer = {1, rank}, .bytes = text, .label = label});
  }
};

TEST_F(OutletTest, OthersWaitForTheEndOfAHalfShownLine) {
  write(0, "Name? ");
  write(1, "other\n");
  EXPECT_EQ(shown, "Name? ");
  write(0, "Ada\n");
  EXPECT_EQ(shown, "Name? Ada\nother\n");
}

TEST_F(OutletTest, ALineThatNeverEndsHoldsOthersUpOnlyForAWhile) {
  write(0, "50%", "[0] ");
  write(1, "other\n", "[1] ");
  clock.advance(2s);
  write(0, " done\n", "[0] ");
  EXPECT_EQ(shown, "[0] 50%\n[1] other\n[0]  done\n");
}

TEST_F(OutletTest, AnEndedStreamGivesUpItsTurnAndGainsNoByte) {
  write(0, "no newline");
  write(1, "next\n");
  write(0, "");
  EXPECT_EQ(shown, "no newlinenext\n");
}

TEST(DedupTest, EveryRankReadsItsOwnLinesInOrder) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same cases on every run.
  constexpr Rank size = 4;
  for (int round = 0; round < 200; ++round) {
    ManualClock clock;
    std::vector<std::string> written(size);
    std::vector<std::string> shown(size);
    Dedup dedup(clock, size, [&](const IdSet& ranks, const Bytes& lines, const Receipt&) {
      for (const Rank rank : ranks) shown[rank] += lines;
    });
    for (int step = 0; step < 40; ++step) {
      const Rank rank = random() % size;
      std::string lines;
      for (auto left = 1 + random() % 4; left > 0; --left) {
        lines += std::to_string(random() % 3) + "\n";
      }
      written[rank] += lines;
      dedup.take(rank, lines, nullptr);
      clock.advance(std::chrono::milliseconds(random() % 200));
    }
    dedup.flush();
    ASSERT_EQ(shown, written);
  }
}

TEST(DedupTest, ALineThatAllWriteShowsOnceAndAtOnce) {
  ManualClock clock;
  std::string shown;
  Dedup dedup(clock, 3, [&](const IdSet& ranks, const Bytes& lines, const Receipt&) {
    shown += ranks.text() + " " + lines;
  });
  for (const Rank rank : {2, 0, 1}) dedup.take(rank, "hello\n", nullptr);
  EXPECT_EQ(shown, "0-2 hello\n");
}

TEST(FormatTest, JsonEscapesTextAndMarksAnUnfinishedLine) {
  Bytes out;
  append_json(out, {.ranks = "3", .host = "a", .time = "T"}, false, "\"\xff\"\nrest");
  const std::string start = R"({"job":1,"rank":3,"host":"a","stream":"stdout","time":"T","text":)";
  EXPECT_EQ(out, start + "\"\\\"\uFFFD\\\"\"}\n" + start + "\"rest\",\"unfinished\":true}\n");
}

TEST(VerdictTest, TheFirstStatusStandsAndLikeFailuresMakeOneLine) {
  Verdict verdict;
  verdict.blame(3, {"app", "exited with status 3", {1}, "a", 10});
  verdict.blame(139, {"app", "died", {5}, "b", 20});
  verdict.blame(3, {"app", "exited with status 3", {2}, "b", 11});
  EXPECT_EQ(verdict.status(), 3);
  EXPECT_EQ(verdict.report(),
            "muster: ranks 1-2 of app (hosts a, b) exited with status 3\n"
            "muster: rank 5 of app (host b, pid 20) died\n");
}

TEST(VerdictTest, OnlyALessDoubtfulFailureTakesTheFirstOnesPlace) {
  Verdict verdict;
  EXPECT_FALSE(verdict.put_first(139, {"app", "died", {0}, "a"}));
  verdict.blame(14, {"app", "aborted", {1}, "a", 0, Doubt::much});
  EXPECT_TRUE(verdict.put_first(3, {"app", "exited", {2}, "b", 0, Doubt::some}));
  EXPECT_FALSE(verdict.put_first(4, {"app", "exited too", {3}, "b", 0, Doubt::some}));
  EXPECT_EQ(verdict.status(), 3);
  EXPECT_TRUE(verdict.put_first(125, {.cause = "lost host c"}));
  EXPECT_EQ(verdict.status(), 125);
  EXPECT_EQ(verdict.report(),
            "muster: lost host c\n"
            "muster: rank 2 of app (host b) exited\n"
            "muster: rank 1 of app (host a) aborted\n");
}

TEST(StackTreeTest, OnlyTheFirstPartingSaysWhoIsOdd) {
  const wire::Stacks stacks{{{"main", "barrier", "poll"}, {0, 1}},
                            {{"main", "barrier", "yield"}, {3}},
                            {{"main", "recv"}, {2}}};
  EXPECT_EQ(draw_stacks(stacks),
            "[0-3] main\n"
            "  [0-1,3] barrier\n"
            "    [0-1] poll\n"
            "    [3] yield\n"
            "  [2] recv  <-- differs\n"
            "odd one out: rank 2\n");
}

}  // namespace
}  // namespace muster::core
