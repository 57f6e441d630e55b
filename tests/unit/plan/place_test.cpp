#include <gmock/gmock.h>

#include <random>

#include "plan/claims.hpp"
#include "plan/draw.hpp"
#include "plan/gpus.hpp"
#include "unit/plan/machines.hpp"
#include "unit/plan/usage_error.hpp"

namespace muster::plan {
namespace {

using testing::HasSubstr;

std::string seats(const Topology& topology, std::optional<std::uint32_t> count,
                  const Policy& policy = {}) {
  return cpus_text(place(job_of(count), policy, hosts_like(topology)).seating_of(0));
}

// Each rank's host, as a digit.
std::string hosts_by_rank(const Plan& plan) {
  std::string text;
  for (Rank rank = 0; rank < plan.size(); ++rank) {
    text += std::to_string(plan.host_of(plan.node_of(rank)));
  }
  return text;
}

TEST(DefaultPlacement, SharesTheCoresAlongPackageLines) {
  EXPECT_EQ(seats(machine(2, 4), 1), "-");
  EXPECT_EQ(seats(machine(2, 4), 2), "0-3 4-7");
  EXPECT_EQ(seats(machine(2, 4), 3), "0-1 2-3 4-5");
  EXPECT_EQ(seats(machine(2, 3), 4), "0 1 3 4");
  EXPECT_EQ(seats(machine(1, 2, 2), 2), "0,2 1,3");
  EXPECT_EQ(seats(machine(1, 2, 2), 4), "0 2 1 3");
  EXPECT_EQ(seats(machine(1, 2, 2), std::nullopt), "0,2 1,3");
}

TEST(DefaultPlacement, LeavesAnOversubscribedHostUnbound) {
  const Plan plan = place(job_of(3), {}, hosts_like(machine(1, 2)));
  EXPECT_EQ(cpus_text(plan.seating_of(0)), "- - -");
  EXPECT_TRUE(plan.seating_of(0).oversubscribed);
}

TEST(DefaultPlacement, KeepsToAContainersQuota) {
  Topology topology = machine(1, 8);
  topology.quota = 2;
  EXPECT_EQ(seats(topology, std::nullopt), "0-3 4-7");
  EXPECT_TRUE(place(job_of(3), {}, hosts_like(topology)).seating_of(0).oversubscribed);
}

TEST(Mapping, FillsHostsOrDealsToThemAndWrapsRound) {
  const auto hosts = hosts_like(machine(1, 2), 2);
  EXPECT_EQ(hosts_by_rank(place(job_of(3), {}, hosts)), "001");
  EXPECT_EQ(hosts_by_rank(place(job_of(7), {}, hosts)), "0011001");
  EXPECT_EQ(hosts_by_rank(place(job_of(3), policy_of("node"), hosts)), "010");
  EXPECT_EQ(hosts_by_rank(place(job_of(4), policy_of("node", "", "slot"), hosts)), "0011");
  EXPECT_EQ(hosts_by_rank(place(job_of({}), policy_of("ppr:3:node"), hosts)), "000111");
  EXPECT_EQ(hosts_by_rank(place(job_of(5), {.mapping = {.per_turn = 1}}, hosts)), "01010");
  EXPECT_EQ(hosts_by_rank(place(job_of(3), policy_of(":NOLOCAL"), hosts)), "111");
}

TEST(Mapping, OnlyAStatedLimitRefuses) {
  auto hosts = hosts_like(machine(1, 2));
  EXPECT_THAT(usage_error([&] { place(job_of(3), policy_of(":NOOVERSUBSCRIBE"), hosts); }),
              HasSubstr("--nooversubscribe"));
  EXPECT_THAT(usage_error([&] { place(job_of(3), policy_of("ppr:2:node"), hosts); }),
              HasSubstr("more than the 2"));
  EXPECT_THAT(usage_error([&] { place(job_of(2), policy_of("slot:PE=2"), hosts); }),
              HasSubstr("with PE"));
  hosts[0].entry.max_slots = 4;
  EXPECT_THAT(usage_error([&] { place(job_of(5), policy_of(":OVERSUBSCRIBE"), hosts); }),
              HasSubstr("max_slots"));
}

TEST(Mapping, AHostNamedTwiceKeepsItsLimit) {
  auto hosts = hosts_like(machine(1, 2), 2);
  hosts[0].entry.max_slots = 2;
  const App app{.count = 6, .hosts = {{"n0", "", 1}, {"n1", "", 1}, {"n0", "", 1}}};
  EXPECT_EQ(hosts_by_rank(place({app}, {}, hosts)), "010111");
}

TEST(Mapping, AMillionRanksOnLikeHostsMakeATinyPlan) {
  const Plan plan = place(job_of(1'000'000), {}, hosts_like(machine(2, 50), 10'000));
  EXPECT_EQ(plan.blocks.size() + plan.runs.size() + plan.seatings.size(), 3U);
  EXPECT_EQ(plan.host_list, "n[0-9999]");
  EXPECT_EQ(plan.node_of(999'999), 9999U);
}

TEST(Binding, LikeHostsFollowTheirOwnLinesOfARankfile) {
  Policy policy;
  policy.mapping.pins = {{"n0", "0", ""}, {"n1", "1:1", ""}, {"n2", "0", ""}};
  const Plan plan = place(job_of({}), policy, hosts_like(machine(2, 2), 3));
  EXPECT_EQ(plan.seating_of(0).seats[0].cpus, IdSet{0});
  EXPECT_EQ(plan.seating_of(1).seats[0].cpus, IdSet{3});
  EXPECT_EQ(plan.seating_of(2).seats[0].cpus, IdSet{0});
}

TEST(Binding, TakesHydrasForms) {
  EXPECT_EQ(seats(machine(2, 2), 2, policy_of("", "core:2")), "0-1 2-3");
  EXPECT_EQ(seats(machine(2, 2), 3, policy_of("", "user:0+2,3")), "0,2 3 0,2");
  EXPECT_EQ(seats(machine(1, 2, 2), 3, policy_of("", "rr")), "0 1 2");
  EXPECT_EQ(seats(machine(2, 2), 3, policy_of("", "socket")), "0-1 2-3 0-1");
  EXPECT_THAT(usage_error([] { seats(machine(1, 2), 1, policy_of("", "user:9")); }),
              HasSubstr("cannot bind to CPU 9"));
}

TEST(Binding, FollowsAnOrderedList) {
  EXPECT_EQ(seats(machine(1, 4), 3, policy_of("pe-list=3,0-1:ordered")), "3 0 1");
  EXPECT_EQ(seats(machine(1, 4), 2, policy_of("slot:pe-list=2,3", "none")), "2-3 2-3");
}

TEST(Binding, MemoryFollowsTheCores) {
  Policy policy;
  read_memory_binding("bind", policy);
  const Plan plan = place(job_of(2), policy, hosts_like(machine(2, 2)));
  EXPECT_EQ(plan.seating_of(0).seats[0].memory_nodes, IdSet{0});
  EXPECT_EQ(plan.seating_of(0).seats[1].memory_nodes, IdSet{1});
}

TEST(Gpus, VariablesChooseAmongThoseInstalled) {
  const auto visible = [](Gpu::Vendor vendor, const Environment& environment, const IdSet& mine) {
    Topology topology{{0}};
    find_visible_gpus(topology, std::vector<Gpu>(4, {vendor, "", {0}}), environment);
    return gpu_environment(topology, mine);
  };
  using Vendor = Gpu::Vendor;
  EXPECT_EQ(visible(Vendor::nvidia, {{"CUDA_VISIBLE_DEVICES", "3,1"}}, {1}),
            (Environment{{"CUDA_VISIBLE_DEVICES", "1"}}));
  EXPECT_EQ(
      visible(Vendor::amd, {{"ROCR_VISIBLE_DEVICES", "1,2,3"}, {"HIP_VISIBLE_DEVICES", "2"}}, {0}),
      (Environment{{"ROCR_VISIBLE_DEVICES", "3"}, {"HIP_VISIBLE_DEVICES", "0"}}));
  EXPECT_EQ(visible(Vendor::intel, {{"ZE_AFFINITY_MASK", "0.0,0.1,2"}}, {1, 2}),
            (Environment{{"ZE_AFFINITY_MASK", "0.1,2"}}));
}

TEST(Pool, JobsGetWhatIsFreeOrWait) {
  auto hosts = hosts_like(machine(1, 4));
  hosts[0].busy_slots = 2;
  hosts[0].busy_cpus = {0, 2};
  EXPECT_EQ(cpus_text(fit(job_of(2), {}, hosts).value_or(Plan{}).seating_of(0)), "1 3");
  EXPECT_FALSE(fit(job_of(3), {}, hosts));
  EXPECT_THROW(fit(job_of(5), {}, hosts), UsageError);
}

std::string moved(const Policy& policy, std::uint32_t count, const IdSet& taken) {
  const Topology topology = machine(2, 3);
  Seating seating = place(job_of(count), policy, hosts_like(topology)).seating_of(0);
  EXPECT_TRUE(seating.movable);
  move_to_free_cores(seating, policy, topology,
                     [&](const IdSet& cpus) { return !cpus.intersects(taken); });
  return cpus_text(seating);
}

TEST(Claims, RanksMoveToFreeCoresWhileThereAreAny) {
  EXPECT_EQ(moved(policy_of("", "core"), 2, {0}), "1 2");
  EXPECT_EQ(moved(policy_of("", "core"), 2, {0, 1}), "2 3");
  EXPECT_EQ(moved(policy_of("slot:PE=2"), 1, {0, 1, 2}), "3-4");
  EXPECT_EQ(moved(policy_of("", "core"), 2, {0, 1, 2, 3, 4}), "5 1");
  EXPECT_EQ(moved(policy_of("ppr:1:socket", "core"), 2, {0, 1, 2, 3}), "0 4");
}

TEST(Drawing, ShowsEachRankOnItsCores) {
  const auto hosts = hosts_like(machine(2, 2, 2, 1));
  EXPECT_EQ(draw(place(job_of(2), {.gpus_per_rank = 1}, hosts), hosts),
            "host n0: 2 ranks on 4 slots\n"
            "  rank 0  [BB/BB][../..]  CPUs 0-1,4-5  GPUs 0\n"
            "  rank 1  [../..][BB/BB]  CPUs 2-3,6-7  GPUs 1\n");
}

TEST(Drawing, ShowsALargeJobsLikeHostsOnce) {
  const auto hosts = hosts_like(machine(1, 1), 2000);
  EXPECT_EQ(draw(place(job_of({}), {}, hosts), hosts),
            "host n0: 1 rank on 1 slot\n  rank 0  [~]  not bound\nhosts n[1-1999]: the same\n");
}

TEST(Plan, FindsEveryRankOfALargeShuffledJob) {
  constexpr std::uint32_t host_count = 10'000;
  const auto hosts = hosts_like(machine(1, 2), host_count);
  std::minstd_rand random(1);  // NOLINT(cert-msc*)
  std::vector<std::vector<Rank>> expected(host_count);
  Policy policy;
  for (Rank rank = 0; rank < 100'000; ++rank) {
    const auto host = rank < host_count / 2 ? rank : static_cast<HostId>(random() % host_count);
    expected[host].push_back(rank);
    policy.mapping.pins.push_back({.host = hosts[host].entry.name});
  }
  const Plan plan = place(job_of(std::nullopt), policy, hosts);
  for (HostId host = 0; host < host_count; ++host) {
    const auto node = plan.node_at(host);
    ASSERT_EQ(node ? plan.ranks_on(*node) : std::vector<Rank>(), expected[host]);
    for (const Rank rank : expected[host]) ASSERT_EQ(plan.host_of(plan.node_of(rank)), host);
  }
}

}  // namespace
}  // namespace muster::plan
