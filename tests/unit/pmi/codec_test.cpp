#include "pmi/codec.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "pmi/mapping.hpp"
#include "pmi/spawn.hpp"
#include "pmi/store.hpp"

namespace muster::pmi {
namespace {

using Messages = std::vector<Message>;

// A byte at a time.
Messages decoded(Version version, std::string_view bytes) {
  Decoder decoder;
  decoder.switch_to(version);
  Messages messages;
  for (const char& byte : bytes) {
    decoder.feed({&byte, 1});
    while (auto message = decoder.next()) messages.push_back(*message);
  }
  return messages;
}

TEST(PmiCodec, ReadsLines) {
  EXPECT_EQ(decoded(Version::one, "cmd=get kvsname=a key=b=c \n\ncmd=finalize\ncmd=ge"),
            (Messages{{"get", {{"kvsname", "a"}, {"key", "b=c"}}}, {"finalize"}}));
  EXPECT_EQ(decoded(Version::one, "cmd=abort exitcode=3 message=bad: x=1\n"),
            (Messages{{"abort", {{"exitcode", "3"}, {"message", "bad: x=1"}}}}));
}

TEST(PmiCodec, ReadsFramesWithEitherPaddingAndEitherSemicolon) {
  const Messages put{{"put", {{"v", "a;b"}}}};
  EXPECT_EQ(decoded(Version::two, "15    cmd=put;v=a;;b;"), put);
  EXPECT_EQ(decoded(Version::two, "    14cmd=put;v=a;b;"), put);
  EXPECT_EQ(encode(Version::two, put[0]), "15    cmd=put;v=a;;b;");
}

TEST(PmiCodec, RefusesNonsense) {
  for (const char* const line :
       {"hello", "cmd=get oops\n", "x=1\n", "mcmd=spawn\noops\nendcmd\n"}) {
    EXPECT_THROW(decoded(Version::one, line), Error) << line;
  }
  for (const char* const frame :
       {"lots  cmd=x;", "-1    ", "999999", "5     cmd=x", "4     a=b;", "0     "}) {
    EXPECT_THROW(decoded(Version::two, frame), Error) << frame;
  }
  Decoder decoder;
  decoder.feed("cmd=" + std::string(longest_line, 'x'));
  EXPECT_THROW(decoder.next(), Error);
}

TEST(PmiMapping, DescribesBlocksAndCycles) {
  const auto of = [](std::vector<plan::Plan::Block> blocks) {
    return process_mapping({.blocks = std::move(blocks)});
  };
  EXPECT_EQ(of({{0, 1, 4}}), "(vector,(0,1,4))");
  EXPECT_EQ(of({{0, 3, 1, 5}, {0, 2, 1}}), "(vector,(0,3,1))");
  EXPECT_EQ(of({{0, 2, 4}, {2, 1, 1}}), "(vector,(0,2,4),(2,1,1))");
  EXPECT_EQ(of({{0, 2, 1, 2}, {1, 1, 1, 3}}), "(vector,(0,2,1),(0,2,1),(1,1,3))");
  EXPECT_EQ(of({{0, 2, 1, 1000}, {2, 1, 1}}), std::nullopt);
}

TEST(PmiSpawn, JoinsTheBlocksOfOneRequest) {
  SpawnOrder order;
  const Messages blocks = decoded(
      Version::one,
      "mcmd=spawn\nnprocs=2\nexecname=a\ntotspawns=2\nspawnssofar=1\nargcnt=2\narg1=x y\narg2=\n"
      "preput_num=1\npreput_key_0=k\npreput_val_0=v\ninfo_num=0\nendcmd\n"
      "mcmd=spawn\nnprocs=1\nexecname=b\ntotspawns=2\nspawnssofar=2\nargcnt=0\n"
      "info_num=1\ninfo_key_0=hostfile\ninfo_val_0=hosts\nendcmd\n");
  EXPECT_FALSE(order.read(Version::one, blocks.at(0)));
  EXPECT_TRUE(order.read(Version::one, blocks.at(1)));
  const wire::Launch launch{
      .job = 7, .spec = {.apps = {{.directory = "/run"}}}, .plan = {.app_sizes = {4}}};
  const wire::Spawn spawn = order.request(launch, 3, [](const std::string& path) {
    EXPECT_EQ(path, "/run/hosts");
    return "far\n";
  });
  EXPECT_EQ(spawn.parent, (Name{7, 3}));
  EXPECT_EQ(spawn.apps.at(0).argv, (std::vector<std::string>{"a", "x y", ""}));
  EXPECT_EQ(spawn.apps.at(0).count, 2);
  EXPECT_EQ(spawn.apps.at(1).hosts.at(0).name, "far");
  EXPECT_EQ(spawn.preset.at("k"), "v");
}

TEST(PmiStore, TellsEachAudienceOnlyWhatItLacks) {
  const IdSet all{0, 1, 2};
  Store here(0, all);
  Store there(1, all);
  here.put("a", "1");
  there.exchanged({0, 1}, 0, here.news_for({0, 1}));
  here.exchanged({0, 1}, here.mark(), {});
  EXPECT_EQ(*there.find("a"), "1");
  EXPECT_EQ(here.news_for({0, 1}), "");
  EXPECT_NE(here.news_for(all), "");
  here.exchanged(all, here.mark(), {});
  EXPECT_EQ(here.news_for({0, 2}), "");
}

}  // namespace
}  // namespace muster::pmi
