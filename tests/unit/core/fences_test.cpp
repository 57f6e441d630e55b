#include "core/fence/fences.hpp"

#include <gtest/gtest.h>

#include "support/manual_clock.hpp"

namespace muster::core {
namespace {

// The head's host, in fences of job 1 with the host below it, whose part the test sends.
class FencesTest : public testing::Test {
 protected:
  struct Below final : Link {
    void send(wire::Frame /*frame*/) override {}
  };

  FencesTest() { messenger_.router().attach_child(below_, 1, {1}); }

  void enter(const IdSet& members) {
    messenger_.request(
        Name::head(), wire::Fence{"key", {1}, {0, 1}, "", {{1, members}}},
        [this](const Result<wire::Fence::Reply>& all) { answer = all ? "met" : "failed"; });
    clock_.advance();
  }
  void enter_below(std::uint32_t gathered = 1) {
    messenger_.mailbox().deliver(
        {.from = Name::agent(1),
         .tag = wire::FenceUp::tag,
         .payload = wire::encode(wire::FenceUp{{"key", {1}, {0, 1}}, gathered})});
    clock_.advance();
  }
  void lose(Rank rank) {
    fences_.abandon(1, {rank});
    clock_.advance();
  }

  std::string answer;

 private:
  test::ManualClock clock_;
  Below below_;
  Messenger messenger_{clock_, Name::head()};
  Fences fences_{messenger_};
};

TEST_F(FencesTest, AFenceFailsWhenAMemberDoes) {
  enter({0, 1});
  EXPECT_EQ(answer, "");
  lose(1);
  EXPECT_EQ(answer, "failed");
}

// As when it crosses the news on its way from a helper.
TEST_F(FencesTest, AFenceFailsIfAMemberAlreadyHas) {
  lose(1);
  enter({0, 1});
  EXPECT_EQ(answer, "failed");
}

TEST_F(FencesTest, SurvivorsCanStillMeet) {
  lose(1);
  enter({0, 2});
  EXPECT_EQ(answer, "");
  enter_below();
  EXPECT_EQ(answer, "met");
}

// They may have heard of the death from their MPI.
TEST_F(FencesTest, SurvivorsThatAlreadyMeetAreNotDisturbed) {
  enter({0, 2});
  lose(1);
  EXPECT_EQ(answer, "");
  enter_below();
  EXPECT_EQ(answer, "met");
}

TEST_F(FencesTest, AnEarlierDeathDoesNotExcuseAMissingHost) {
  lose(1);
  enter({0, 2});
  enter_below(0);
  EXPECT_EQ(answer, "failed");
}

}  // namespace
}  // namespace muster::core
