#include <fmt/core.h>
#include <gmock/gmock.h>

#include "plan/allocation.hpp"
#include "plan/spawn_info.hpp"
#include "unit/plan/usage_error.hpp"

namespace muster::plan {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// "user@name:slots/max_slots", parted by spaces.
std::string text_of(const HostEntries& entries) {
  std::string text;
  for (const HostEntry& entry : entries) {
    text += fmt::format("{}{}{}{}", text.empty() ? "" : " ", entry.user,
                        entry.user.empty() ? "" : "@", entry.name);
    if (entry.slots) text += fmt::format(":{}", *entry.slots);
    if (entry.max_slots) text += fmt::format("/{}", *entry.max_slots);
  }
  return text;
}

std::string hostfile(std::string_view text) {
  return text_of(merge_hosts(read_hostfile(text, "hosts", std::nullopt)));
}

TEST(HostList, TakesCountsUsersRangesAndAddresses) {
  EXPECT_EQ(text_of(merge_hosts(read_host_list("a,me@B.x:4,a, n[08-10]:2,c:*", 1))),
            "a:2 me@B.x:4 n08:2 n09:2 n10:2 c");
  EXPECT_EQ(text_of(read_host_list("fe80::1,[::1]:4,10.0.0.[1-2]", std::nullopt)),
            "fe80::1 ::1:4 10.0.0.1 10.0.0.2");
}

TEST(HostList, RefusesWhatIsNoHost) {
  for (const char* list :
       {"", ",", "-oProxyCommand=x", "a;b", "$(a)", "a b", "-x@a", "a:lots", ":4", "a:-1", "n[3-1]",
        "n[1", "n[1-999999999999]", "@a", "[:]:", "]:"}) {
    EXPECT_THROW(read_host_list(list, 1), UsageError) << list;
  }
}

TEST(Hostfile, ReadsBothDialects) {
  EXPECT_EQ(hostfile("a slots=2 max_slots=4\nb:3\nc\nd max-slots=5\ne 6\nf:2 user=me\n"),
            "a:2/4 b:3 c d:5/5 e:6 me@f:2");
  EXPECT_EQ(hostfile("a\nb slots=2\na\nb slots = 3\nn[1-3]\n^n2"), "a:2 b:5 n1 n3");
}

TEST(Hostfile, ReadsAlikeHoweverItWasSaved) {
  using namespace std::string_view_literals;
  for (const std::string_view text :
       {"a slots=2\nb"sv,
        "\xEF\xBB\xBF"
        "a slots=2\r\nb\r\n"sv,
        "a\tslots=2\rb\r"sv, "# mine\n\n  a   slots=2 # two\n\t\nb// last\n\n"sv,
        "\xFF\xFE"
        "a\0:\0"
        "2\0\n\0b\0"sv}) {
    EXPECT_EQ(hostfile(text), "a:2 b") << text;
  }
}

TEST(Hostfile, AnErrorGivesTheLine) {
  for (const char* line :
       {"b slots=many", "b slot=2", "b slots=4 max_slots=2", "b c", "b port=22"}) {
    EXPECT_THAT(usage_error([&] { hostfile(std::string("a\r\n\r\n") + line); }),
                StartsWith("hosts:3: "));
  }
}

TEST(Rankfile, PlacesEachRankOnce) {
  const auto pins = read_rankfile("rank 1=b slot=1:0-2\r\nrank 0 = +n0 slot = 0, 2 # x\n", "ranks");
  ASSERT_EQ(pins.size(), 2U);
  EXPECT_EQ(pins[0].host + ' ' + pins[0].cores + ' ' + pins[0].origin, "+n0 0,2 ranks:2");
  EXPECT_EQ(pins[1].cores, "1:0-2");
  const auto error = [](const char* text) {
    return usage_error([&] { read_rankfile(text, "r"); });
  };
  EXPECT_THAT(error("rank 0=a slot=0\nrank 0=b slot=1"), StartsWith("r:2: rank 0 has a place"));
  EXPECT_THAT(error("rank 9999999=a slot=0"), HasSubstr("rank 0 has none"));
  EXPECT_THAT(error("a slots=2"), StartsWith("r:1: "));
}

std::string allocation(const Environment& environment, const std::string& file = "") {
  const auto found = find_allocation(environment, [&](const std::string&) { return file; });
  return found ? fmt::format("{} {}", found->scheduler, text_of(found->hosts)) : "none";
}

TEST(Allocation, ComesFromEachScheduler) {
  EXPECT_EQ(allocation({{"SLURM_CONF", "x"}}), "none");
  EXPECT_EQ(allocation({{"SLURM_JOB_ID", "7"},
                        {"SLURM_JOB_NODELIST", "n[1-2],x"},
                        {"SLURM_TASKS_PER_NODE", "1(x2),3"},
                        {"SLURM_JOB_CPUS_PER_NODE", "2(x3)"}}),
            "Slurm n1:1/2 n2:1/2 x:3/3");
  EXPECT_EQ(allocation({{"PBS_NODEFILE", "f"}}, "a\na\nb\n"), "PBS a:2/2 b:1/1");
  EXPECT_EQ(allocation({{"LSB_MCPU_HOSTS", "a 4 b 2 "}}), "LSF a:4/4 b:2/2");
  EXPECT_EQ(allocation({{"LSB_HOSTS", "a a b"}}), "LSF a:2/2 b:1/1");
  EXPECT_EQ(allocation({{"PE_HOSTFILE", "f"}}, "a 4 all.q@a UNDEFINED\nb 2 all.q@b <NULL>\n"),
            "Grid Engine a:4/4 b:2/2");
  EXPECT_THAT(usage_error([] { allocation({{"LSB_MCPU_HOSTS", "a"}}); }),
              StartsWith("LSB_MCPU_HOSTS: "));
}

TEST(SpawnInfo, ShapesTheProgramThePolicyAndTheHosts) {
  App app;
  std::optional<Policy> policy;
  HostEntries added;
  const auto apply = [&](const Info& info) {
    apply_spawn_info(info, [](const std::string&) { return "c slots=2"; }, app, policy, added);
  };
  apply({{"wdir", "w"}, {"path", "p:q"}, {"env", "A=1\nB=x=y"}, {"host", "a,b,a"}, {"soft", "?"}});
  EXPECT_EQ(app.directory, "w");
  EXPECT_THAT(app.search_path, testing::ElementsAre("p", "q"));
  EXPECT_EQ(app.environment, (Environment{{"A", "1"}, {"B", "x=y"}}));
  EXPECT_EQ(text_of(app.hosts), "a:2 b");
  EXPECT_FALSE(policy);
  apply({{"add-hostfile", "f"}, {"add_host", "d"}, {"PPR", "2:socket"}, {"bind_to", "none"}});
  EXPECT_EQ(text_of(added), "c:2 d");
  EXPECT_EQ(policy.value_or(Policy{}).mapping.per_object, 2U);
  EXPECT_EQ(policy.value_or(Policy{}).binding.to, Binding::To::none);
  EXPECT_THAT(usage_error([&] { apply({{"map_by", "sock it"}}); }),
              StartsWith("info key map_by: "));
}

}  // namespace
}  // namespace muster::plan
