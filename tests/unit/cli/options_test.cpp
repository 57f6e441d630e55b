#include <gmock/gmock.h>

#include <set>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/options/parameters.hpp"
#include "cli/options/table.hpp"
#include "unit/plan/usage_error.hpp"

namespace muster::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Starter = wire::StartSpec::Starter;
using namespace std::chrono_literals;

Launch parse(std::string_view line, Environment environment = {}, bool in_batch = false) {
  return parse_launch(split_words(line), {std::move(environment), "/here", in_batch});
}

std::string refusal(std::string_view line, const Environment& environment = {}) {
  return usage_error([&] { parse(line, environment); });
}

std::string slots_text(const std::vector<plan::HostEntry>& hosts) {
  std::vector<std::string> words;
  words.reserve(hosts.size());
  for (const auto& host : hosts) {
    words.push_back(host.name + (host.slots ? ":" + std::to_string(*host.slots) : ""));
  }
  return join(words, " ");
}

Environment in_slurm(Environment more = {}) {
  more.insert(
      {{"SLURM_JOB_ID", "1"}, {"SLURM_JOB_NODELIST", "n[1-3]"}, {"SLURM_TASKS_PER_NODE", "2(x3)"}});
  return more;
}

TEST(OptionTable, EachSpellingIsUniqueAndEachWorkingOptionActs) {
  std::set<std::string_view> seen;
  for (const Topic* topic : topics()) {
    for (const Option& option : topic->options) {
      EXPECT_EQ(option.apply != nullptr, topic->fate == Topic::Fate::works) << option.names;
      for (const std::string_view name : split(option.names, ' ')) {
        EXPECT_TRUE(seen.insert(name.substr(name.find_first_not_of('-'))).second) << name;
      }
    }
  }
}

TEST(OptionTable, EachSettingStandsForAnOption) {
  for (const auto settings : {launcher_parameters(), launcher_variables()}) {
    for (const Setting& setting : settings) {
      const std::string_view name = setting.option.substr(0, setting.option.find_first_of(" ,"));
      EXPECT_TRUE(find_option(name.substr(name.find_first_not_of('-'))).option) << setting.names;
    }
  }
}

TEST(Options, TakeOneDashOrTwoAndAnEqualsSign) {
  for (const char* count : {"-n 4", "--n 4", "-np 4", "--np=4", "-c 4", "-n=4", "-n4", "-np4"}) {
    EXPECT_EQ(parse(std::string(count) + " a").job.apps[0].count, 4U) << count;
  }
}

TEST(Options, LeaveTheProgramsArgumentsAlone) {
  EXPECT_THAT(parse("a -n 2 --help '' -- ::").job.apps[0].argv,
              ElementsAre("a", "-n", "2", "--help", "", "--", "::"));
  EXPECT_THAT(parse("-- -a").job.apps[0].argv, ElementsAre("-a"));
  const auto apps = parse("--separator + a : b + c").job.apps;
  ASSERT_EQ(apps.size(), 2U);
  EXPECT_THAT(apps[0].argv, ElementsAre("a", ":", "b"));
}

TEST(Options, AMistakeIsNamed) {
  EXPECT_EQ(refusal("--tag-ouptut a"), "unknown option --tag-ouptut; did you mean --tag-output?");
  EXPECT_THAT(refusal("-bind_to core a"), HasSubstr("did you mean --bind-to?"));
  EXPECT_THAT(refusal("--zzzzzz a"), HasSubstr("see muster --help"));
  EXPECT_THAT(refusal("--mca btl"), HasSubstr("--mca needs NAME VALUE"));
  EXPECT_THAT(refusal("--dedup=no a"), HasSubstr("takes no value"));
  EXPECT_THAT(refusal("--xml a"), HasSubstr("--json"));
  EXPECT_THAT(refusal("-N 1 a : -npernode 2 b"), HasSubstr("holds for the whole job"));
  EXPECT_EQ(refusal("-N 3 -N 1 a : -npernode 1 b"), "(no error)");
  EXPECT_EQ(refusal("--help", {{"MPIEXEC_TIMEOUT", "soon"}}), "(no error)");
  EXPECT_THAT(refusal("a :"), HasSubstr("--separator"));
  EXPECT_THAT(refusal("--map-by socket:PE=0 a"), HasSubstr("--map-by: '0'"));
  EXPECT_THAT(refusal("--timeout nan a"), HasSubstr("not a time"));
  EXPECT_THAT(refusal("--stdin 2 -n 2 a"), HasSubstr("no rank 2"));
  EXPECT_THAT(refusal("--include-transports tcp --exclude-transports unix a"), HasSubstr("clude"));
  EXPECT_THAT(refusal("a", {{"OMPI_MCA_rmaps_base_oversubscribe", "maybe"}}),
              HasSubstr("OMPI_MCA_rmaps_base_oversubscribe: 'maybe'"));
}

TEST(Options, TimesHaveUnits) {
  EXPECT_EQ(parse("--timeout 0.3 a").job.timeout, 300ms);
  EXPECT_EQ(parse("--timeout 1:30:00 a").job.timeout, 90min);
  EXPECT_EQ(parse("--grace 250ms a").job.grace, 250ms);
  EXPECT_EQ(parse("a", {{"MPIEXEC_TIMEOUT", "2m"}}).job.timeout, 120s);
  EXPECT_FALSE(parse("--timeout 0 a", {{"MPIEXEC_TIMEOUT", "5"}}).job.timeout);
}

TEST(Environment, OptionsHoldForTheirSections) {
  const auto apps = parse("-x A=1 -x 'P*' -x NONE -env B 2 -genv C=3=4 a : -x A=5 -genv D '' b",
                          {{"P1", "p"}, {"Q", "q"}})
                        .job.apps;
  EXPECT_EQ(apps[0].environment,
            (Environment{{"A", "1"}, {"B", "2"}, {"C", "3=4"}, {"D", ""}, {"P1", "p"}}));
  EXPECT_EQ(apps[1].environment, (Environment{{"A", "5"}, {"C", "3=4"}, {"D", ""}, {"P1", "p"}}));
}

TEST(Environment, VariablesAreExtendedAndUnset) {
  const auto apps = parse("--prepend-env P[:] 1 --unset-env Q* a : --append-env P[,] 3 b",
                          {{"P", "2"}, {"Q1", ""}})
                        .job.apps;
  EXPECT_EQ(apps[0].environment, (Environment{{"P", "1:2"}}));
  EXPECT_EQ(apps[1].environment, (Environment{{"P", "1:2,3"}}));
  EXPECT_THAT(apps[1].hidden, ElementsAre("Q1"));
}

TEST(Environment, ListsWithholdTheRest) {
  const auto apps =
      parse("-genvnone a : -envlist A b : -envall c", {{"A", "1"}, {"PATH", "/bin"}}).job.apps;
  EXPECT_THAT(apps[0].hidden, ElementsAre("A", "PATH"));
  EXPECT_THAT(apps[0].search_path, ElementsAre("/bin"));
  EXPECT_THAT(apps[1].hidden, ElementsAre("PATH"));
  EXPECT_THAT(apps[2].hidden, ElementsAre());
}

TEST(Parameters, TheLaunchersOwnTakeEffectAndTheRestPassThrough) {
  const Launch launch = parse(
      "--mca btl ^tcp -mca plm_rsh_args '-p 22' --prtemca plm_ssh_agent 'my ssh' --pmixmca gds "
      "hash "
      "--mca plm_rsh_no_tree_spawn 1 --mca mca_base_env_list 'A=1;B=2' a");
  EXPECT_EQ(
      launch.job.apps[0].environment,
      (Environment{{"A", "1"}, {"B", "2"}, {"OMPI_MCA_btl", "^tcp"}, {"PMIX_MCA_gds", "hash"}}));
  EXPECT_THAT(launch.pool.start.shell, ElementsAre("my", "ssh", "-p", "22"));
  EXPECT_EQ(launch.pool.start.fanout, 0U);
}

TEST(Parameters, AnOptionOverridesAVariable) {
  const Environment standing{{"OMPI_MCA_rmaps_base_mapping_policy", "ppr:2:socket"},
                             {"PRTE_MCA_hwloc_default_binding_policy", "none"}};
  EXPECT_EQ(parse("a", standing).job.policy.mapping.per_object, 2U);
  const plan::Policy policy = parse("--map-by node a", standing).job.policy;
  EXPECT_EQ(policy.mapping.per_object, 0U);
  EXPECT_EQ(policy.binding.to, plan::Binding::To::none);
  EXPECT_EQ(parse("-ppn 3 a", standing).job.policy.mapping.per_turn, 3U);
}

TEST(Hosts, SectionsShareAPool) {
  const Launch launch = parse("-H a:2,b x : -H b,c y : z");
  EXPECT_EQ(slots_text(launch.pool.hosts), "a:2 b:2 c:1");
  EXPECT_EQ(slots_text(launch.job.apps[1].hosts), "b:1 c:1");
  EXPECT_EQ(slots_text(launch.job.apps[2].hosts), "");
}

TEST(Hosts, AnAllocationIsUsedOrNarrowed) {
  const Launch whole = parse("a", in_slurm());
  EXPECT_EQ(slots_text(whole.pool.hosts), "n1:2 n2:2 n3:2");
  EXPECT_EQ(whole.pool.start.starter, Starter::slurm);
  EXPECT_EQ(whole.pool.hosts[0].max_slots, 2U);
  EXPECT_FALSE(parse("--oversubscribe a", in_slurm()).pool.hosts[0].max_slots);
  EXPECT_EQ(slots_text(parse("-H n3.example:*,+n0 a", in_slurm()).pool.hosts), "n3:2 n1:1");
  EXPECT_EQ(refusal("-H far a", in_slurm()), "host far is not in the Slurm allocation");
  EXPECT_EQ(slots_text(parse("-rmk user -H far a", in_slurm()).pool.hosts), "far:1");
}

TEST(Hosts, SlurmsArgumentsForSrunNeverReachSsh) {
  const Environment slurm = in_slurm({{"HYDRA_BOOTSTRAP", "slurm"},
                                      {"HYDRA_LAUNCHER_EXTRA_ARGS", "--external-launcher"},
                                      {"OMPI_MCA_plm_slurm_args", "--external-launcher"}});
  EXPECT_THAT(parse("a", slurm).pool.start.srun_arguments, ElementsAre("--external-launcher"));
  for (const char* line : {"-launcher ssh a", "-launcher-exec ssh a", "--mca plm rsh a"}) {
    EXPECT_EQ(parse(line, slurm).pool.start.starter, Starter::shell) << line;
    EXPECT_THAT(parse(line, slurm).pool.start.shell, ElementsAre("ssh"));
  }
}

TEST(Pools, TakeHostOptionsAndJobsTakeTheRest) {
  const auto pool = [](const char* line) { return parse_pool(split_words(line), {{}, "/here"}); };
  EXPECT_EQ(slots_text(pool("-H a,b:2 --share-names").hosts), "a b:2");
  EXPECT_THAT(usage_error([&] { pool("--tag-output"); }), HasSubstr("not of a pool"));
  EXPECT_THAT(usage_error([&] { pool("--mca btl tcp"); }), HasSubstr("not of a pool"));
  EXPECT_THAT(refusal("--pool p --share-names a"), HasSubstr("option of the pool"));
  const Launch line = parse("-H b a", in_slurm(), true);
  EXPECT_EQ(line.job.apps[0].count, 1U);
  EXPECT_EQ(slots_text(line.job.apps[0].hosts), "b:1");
  EXPECT_EQ(slots_text(line.pool.hosts), "");
}

}  // namespace
}  // namespace muster::cli
