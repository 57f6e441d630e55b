// Seeded runs of the real engines. SIM_SEEDS=100000 in the environment tries more of them.
#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sim/clock.hpp"
#include "sim/scenario.hpp"

namespace muster::sim {
namespace {

using testing::HasSubstr;
using Kind = Mishap::Kind;

// Calls `check` with scenarios of all shapes, in which nothing fails yet.
void for_seeds(const std::function<void(Scenario&, Clock& dice)>& check) {
  const char* const wanted = std::getenv("SIM_SEEDS");
  const auto seeds = parse_number<std::uint64_t>(wanted == nullptr ? "" : wanted).value_or(20);
  for (std::uint64_t seed = 1; seed <= seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Clock dice(~seed);
    const auto pick = [&](std::uint32_t bound) {
      return static_cast<std::uint32_t>(dice.below(bound));
    };
    Scenario scenario{.seed = seed,
                      .hosts = 2 + pick(12),
                      .ranks_per_host = 1 + pick(3),
                      .fanout = pick(4),
                      .lines = pick(4),
                      .jitter = dice.up_to(20ms),
                      .only_head_logs_in = pick(5) == 0};
    check(scenario, dice);
  }
}

// What holds whatever happens.
Story play_out(const Scenario& scenario) {
  Story story = play(scenario);
  EXPECT_TRUE(story.at_rest);
  EXPECT_EQ(story.agents_left, 0U);
  EXPECT_EQ(story.unanswered, 0U);
  EXPECT_EQ(story.short_gathers, 0U);
  return story;
}

int status_of(const Story& story) { return story.outcome ? story.outcome->status : -1; }
std::string report_of(const Story& story) { return story.outcome ? story.outcome->report : ""; }

void expect_success(const Scenario& scenario, const Story& story) {
  ASSERT_EQ(status_of(story), 0) << report_of(story);
  EXPECT_EQ(story.input_read, scenario.input);
  std::vector<std::uint32_t> counts(std::size_t{scenario.hosts} * scenario.ranks_per_host);
  for (std::string_view rest = story.output; !rest.empty();) {
    const Rank rank = parse_number<Rank>(rest.substr(0, rest.find(' '))).value_or(0);
    const std::string line = line_of(scenario, rank, counts.at(rank)++);
    ASSERT_TRUE(rest.starts_with(line));
    rest.remove_prefix(line.size());
  }
  EXPECT_THAT(counts, testing::Each(2 * scenario.lines));
}

HostId any_host(const Scenario& scenario, Clock& dice) { return 1 + dice.below(scenario.hosts); }

TEST(Simulation, DeliversEveryByteOnceAndInOrder) {
  for_seeds([](Scenario& scenario, Clock& dice) {
    if (dice.below(10) == 0) {  // Enough to run out of credit.
      scenario.hosts = 3;
      scenario.lines = 6;
      scenario.line_length = 500'000;
      scenario.input = 5'000'000;
    }
    expect_success(scenario, play_out(scenario));
  });
}

TEST(Simulation, IsDeterministic) {
  const Scenario scenario{.hosts = 9, .fanout = 2, .lines = 3, .jitter = 9ms};
  const Story first = play(scenario);
  const Story second = play(scenario);
  EXPECT_EQ(first.output, second.output);
  EXPECT_EQ(first.ended, second.ended);
}

TEST(Simulation, AStoppedAgentOrAFrozenClusterIsNotTakenForDead) {
  for_seeds([](Scenario& scenario, Clock& dice) {
    const Duration time = dice.up_to(play(scenario).ended);
    scenario.mishaps = {dice.below(2) == 0
                            ? Mishap{Kind::stop, time, any_host(scenario, dice) - 1, 6s}
                            : Mishap{Kind::freeze, time, 0, 50s}};
    expect_success(scenario, play_out(scenario));
  });
}

TEST(Simulation, ALostHostFailsTheJobByNameAndInTime) {
  for_seeds([](Scenario& scenario, Clock& dice) {
    const Mishap mishap{dice.below(2) == 0 ? Kind::crash : Kind::cut,
                        dice.up_to(play(scenario).ended), any_host(scenario, dice)};
    scenario.mishaps = {mishap};
    const Story story = play_out(scenario);
    // It may have come before the agent, or after its work.
    if (status_of(story) == 0) return expect_success(scenario, story);
    EXPECT_EQ(status_of(story), status::internal);
    EXPECT_THAT(report_of(story), HasSubstr("node" + std::to_string(mishap.host) + ":"));
    const Duration grace = wire::JobSpec{}.grace;
    EXPECT_LT(story.ended - mishap.time, grace + (mishap.kind == Kind::crash ? 1s : 10s));
  });
}

TEST(Simulation, EveryJobEndsWhateverHappens) {
  for_seeds([](Scenario& scenario, Clock& dice) {
    const Duration length = play(scenario).ended;
    scenario.tolerance = dice.below(3) == 0 ? wire::Tolerance::ulfm : wire::Tolerance::none;
    if (scenario.tolerance == wire::Tolerance::none && dice.below(4) == 0) {
      scenario.failing_rank = dice.below(scenario.hosts);
    }
    bool answerable = true;
    for (auto count = 1 + dice.below(4); count > 0; --count) {
      const Mishap& mishap = scenario.mishaps.emplace_back(
          Mishap{static_cast<Kind>(dice.below(6)), dice.up_to(length),
                 static_cast<HostId>(dice.below(scenario.hosts + 1)), dice.up_to(20s)});
      answerable = answerable && mishap.kind != Kind::hang_up &&
                   (mishap.kind != Kind::crash || mishap.host != 0);
    }
    const Story story = play_out(scenario);
    EXPECT_TRUE(story.outcome || !answerable);
    if (status_of(story) == 0 && scenario.tolerance == wire::Tolerance::none) {
      expect_success(scenario, story);
    }
  });
}

TEST(Simulation, ARanksFailureGivesItsStatus) {
  for_seeds([](Scenario& scenario, Clock& dice) {
    scenario.failing_rank = dice.below(scenario.hosts);
    EXPECT_EQ(status_of(play_out(scenario)), 7);
  });
}

TEST(Simulation, AnUnreachableHostIsNamedWhereverItIsInTheTree) {
  for_seeds([](Scenario& scenario, Clock& dice) {
    const HostId host = any_host(scenario, dice);
    scenario.unreachable = {host};
    const Story story = play_out(scenario);
    EXPECT_EQ(status_of(story), status::internal);
    EXPECT_THAT(report_of(story), HasSubstr("node" + std::to_string(host) + ": no route"));
  });
}

TEST(Simulation, WaitsForLateNamesButNotForEver) {
  Scenario scenario{.hosts = 10, .fanout = 2, .names_known = 5s};
  expect_success(scenario, play_out(scenario));
  scenario.names_known = 1h;
  const Story story = play_out(scenario);
  EXPECT_THAT(report_of(story), HasSubstr("unknown name"));
  EXPECT_LT(story.ended, 10s);
}

TEST(Simulation, EachLevelOfTheTreeAddsTheSameRounds) {
  const auto rounds = [](std::uint32_t hosts) {
    const Story story = play_out({.hosts = hosts, .ranks_per_host = 1, .fanout = 4});
    EXPECT_EQ(story.most_children, 4U);
    return story.ended;
  };
  const Duration two_levels = rounds(4 + 16);
  const Duration three_levels = rounds(4 + 16 + 64);
  EXPECT_LE(rounds(4 + 16 + 64 + 256) - three_levels, three_levels - two_levels);
}

}  // namespace
}  // namespace muster::sim
