#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fstream>

#include "client/locality.hpp"
#include "client/store.hpp"
#include "client/words.hpp"
#include "os/files.hpp"
#include "os/self.hpp"
#include "pmi/codec.hpp"

namespace muster::client {
namespace {

RC_GTEST_PROP(Words, AnyBytesSurviveEitherEncoding, (const Bytes& bytes)) {
  RC_ASSERT(from_base64(to_base64(bytes)).value() == bytes);
  RC_ASSERT(unescape(escape(bytes)) == bytes);
  RC_ASSERT(pmi::can_carry(pmi::Version::one, escape(bytes)));
}

TEST(Words, Base64IsTheStandardOneAndRefusesDamage) {
  EXPECT_EQ(to_base64("foobar?>"), "Zm9vYmFyPz4");
  for (const char* const damaged : {"Z", "Zm9vY", "Zh", "Zg==", "Zm 9"}) {
    EXPECT_FALSE(from_base64(damaged)) << damaged;
  }
}

TEST(Words, OtherProgramsNamesPassUnchanged) {
  EXPECT_EQ(escape("tag#0$port#4000;x"), "tag#0$port#4000;x");
  EXPECT_EQ(unescape("100%-%4"), "100%-%4");
}

TEST(Words, AProcessMappingRepeatsUntilAllRanksArePlaced) {
  using Hosts = std::vector<IdSet>;
  EXPECT_EQ(read_process_mapping("(vector,(0,1,1))", 3), (Hosts{{0, 1, 2}}));
  EXPECT_EQ(read_process_mapping("(vector,(0,2,1))", 5), (Hosts{{0, 2, 4}, {1, 3}}));
  EXPECT_EQ(read_process_mapping("(vector,(0,1,2),(1,2,1))", 5), (Hosts{{0, 1, 4}, {2}, {3}}));
  for (const char* const bad :
       {"", "(vector)", "(vector,())", "(vector,(0,0,1))", "(vector,(0,1))"}) {
    EXPECT_FALSE(read_process_mapping(bad, 2)) << bad;
  }
}

// A launcher as strict as any: small values, each key once, and no key that is missing.
class StrictLauncher final : public Launcher {
 public:
  using Values = std::map<std::pair<Rank, std::string>, Bytes>;
  StrictLauncher(Values& values, Rank rank) : values_(values) { identity_.rank = rank; }

  [[nodiscard]] std::size_t longest_value() const override { return 100; }
  void put(const std::string& key, std::string_view value) override {
    EXPECT_LE(value.size(), longest_value());
    EXPECT_TRUE(values_.try_emplace({identity_.rank, key}, value).second) << key;
  }
  void fence() override {}
  Bytes get(Rank rank, const std::string& key) override { return values_.at({rank, key}); }

 private:
  Values& values_;
};

TEST(Store, ValuesOfEverySizeShowAfterTheCommitAndTheLatestWins) {
  StrictLauncher::Values values;
  StrictLauncher first(values, 0);
  StrictLauncher second(values, 1);
  Store writer(first);
  Store reader(second);
  writer.put("early", "kept");
  EXPECT_FALSE(reader.get(0, "early"));
  for (std::size_t size = 0; size < 500; ++size) {
    const Bytes value(size, static_cast<char>(size));
    writer.put("key", "replaced");
    writer.put("key", value);
    writer.commit();
    reader.commit();
    ASSERT_EQ(reader.get(0, "key"), value);
  }
  EXPECT_EQ(reader.get(0, "early"), "kept");
  EXPECT_FALSE(writer.get(1, "key"));
}

TEST(Locality, IsTheSmallestPartThatHoldsAllTheCpus) {
  const os::TemporaryFolder system(testing::TempDir() + "system-" + os::random_token(8));
  const std::map<std::string, std::string> files{{"cpu/cpu0/topology/thread_siblings_list", "0-1"},
                                                 {"cpu/cpu0/cache/index0/shared_cpu_list", "0-1"},
                                                 {"cpu/cpu0/cache/index1/shared_cpu_list", "0-3"},
                                                 {"node/node0/cpulist", "0-7"},
                                                 {"node/node1/cpulist", "8-15"},
                                                 {"node/online", "0-1"},
                                                 {"cpu/cpu0/topology/core_siblings_list", "0-15"}};
  for (const auto& [name, text] : files) {
    const auto path = std::filesystem::path(system.path()) / name;
    create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  EXPECT_EQ(enclosing_part({0, 1}, system.path()), Locality::core);
  EXPECT_EQ(enclosing_part({0, 3}, system.path()), Locality::cache);
  EXPECT_EQ(enclosing_part({0, 1, 7}, system.path()), Locality::numa);
  EXPECT_EQ(enclosing_part({0, 8}, system.path()), Locality::package);
  EXPECT_EQ(enclosing_part({0, 16}, system.path()), Locality::host);
  EXPECT_EQ(enclosing_part({0, 1}, "/nowhere"), Locality::host);
}

}  // namespace
}  // namespace muster::client
