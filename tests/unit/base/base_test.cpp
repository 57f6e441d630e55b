#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "base/error.hpp"
#include "base/id_set.hpp"
#include "base/json.hpp"
#include "base/lifetime.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace muster {
namespace {

using namespace std::string_literals;
using Id = IdSet::Id;
using Model = std::set<Id>;

// Makes the same random changes to both, among the 40 ids from `lowest`.
void shuffle_both(IdSet& set, Model& model, Id lowest, std::mt19937& random) {
  for (int change = 0; change < 6; ++change) {
    const auto [first, last] = std::minmax<Id>({Id(random() % 40), Id(random() % 40)});
    const bool adds = random() % 2 == 0;
    const IdSet::Range range{lowest + first, lowest + last};
    adds ? set.insert(range) : set.erase(range);
    for (Id offset = first; offset <= last; ++offset) {
      adds ? (void)model.insert(lowest + offset) : (void)model.erase(lowest + offset);
    }
  }
}

Model model_of(const IdSet& set) { return {set.begin(), set.end()}; }

TEST(IdSet, BehavesAsAPlainSetAtBothEndsOfItsRange) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const Id lowest = round % 2 == 0 ? 0 : 0xffffffff - 39;
    IdSet a;
    IdSet b;
    Model in_a;
    Model in_b;
    shuffle_both(a, in_a, lowest, random);
    shuffle_both(b, in_b, lowest, random);
    Model common;
    Model only;
    for (const Id id : in_a) (in_b.contains(id) ? common : only).insert(id);

    ASSERT_EQ(model_of(a), in_a);
    ASSERT_EQ(a.size(), in_a.size());
    ASSERT_EQ(model_of(a & b), common);
    ASSERT_EQ(model_of(a - b), only);
    ASSERT_EQ(b.contains(a), only.empty());
    ASSERT_EQ(a.contains(lowest + 20), in_a.contains(lowest + 20));
    ASSERT_EQ(IdSet::parse(a.text()).value_or(IdSet{}), a);
  }
}

TEST(IdSet, JoinsNeighboursAndRefusesBadText) {
  EXPECT_EQ(IdSet::parse("7, 2-3,0 - 1").value().text(), "0-3,7");
  for (const char* const bad : {"", "1,", "3-1", "-1", "1-", "a", "1-2-3", "4294967296"}) {
    EXPECT_FALSE(IdSet::parse(bad)) << bad;
  }
}

TEST(Text, ANumberIsTheWholeTextAndFits) {
  EXPECT_EQ(parse_number<int>("-12"), -12);
  for (const char* const bad : {"", " 1", "1 ", "+1", "-1", "0x1", "256"}) {
    EXPECT_FALSE(parse_number<std::uint8_t>(bad)) << bad;
  }
}

TEST(Text, SplittingKeepsEmptyPieces) {
  EXPECT_EQ(split(",a,", ','), (std::vector<std::string_view>{"", "a", ""}));
  EXPECT_EQ(trim(" \t\r\n"), "");
}

std::string numbered_lines(std::string_view text) {
  std::string seen;
  for_each_line(text, "hosts", [&](std::string_view line, std::size_t number) {
    seen += std::to_string(number) + ":" + std::string(line) + " ";
  });
  return seen;
}

TEST(TextFile, ReadsTheSameHoweverItWasSaved) {
  for (const std::string& saved : {"a\n\n#\n b\n"s, "a\r\n\r\n#\r\nb"s, "a\r\r#\rb\r"s,
                                   "\xEF\xBB\xBF"
                                   "a\n\n#\nb"s,
                                   "\xFF\xFE"
                                   "a\0\n\0\n\0#\0\n\0b\0"s,
                                   "\xFE\xFF\0a\0\n\0\n\0#\0\n\0b"s}) {
    EXPECT_EQ(numbered_lines(saved), "1:a 4:b ");
  }
}

TEST(TextFile, AnErrorNamesTheFileAndLine) {
  try {
    numbered_lines("a\nb\0c"s);
    ADD_FAILURE() << "a zero byte passed";
  } catch (const UsageError& error) {
    EXPECT_STREQ(error.what(), "hosts:2: this is not a text file");
  }
}

TEST(TextFile, QuotedWordsSplitBackIntoThemselves) {
  const std::vector<std::string> words{"", "plain", "a b", "it's", "\"$x\\", "#", "\n"};
  EXPECT_EQ(split_words(quote_words(words)), words);
  EXPECT_EQ(split_words(R"(a"b c"\ d "\$\n" # rest)"), (std::vector{"ab c d"s, "$\\n"s}));
  EXPECT_THROW(split_words("'open"), UsageError);
}

TEST(Json, AnyBytesMakeAValidString) {
  EXPECT_EQ(json_string("plain"), "\"plain\"");
  EXPECT_EQ(json_string("\"\\\n\0"s), R"("\"\\\n\u0000")");
  EXPECT_EQ(json_string("\xC3\xA9\xFF"), "\"\xC3\xA9\xEF\xBF\xBD\"");
}

TEST(Lifetime, AGuardedCallbackDiesWithItsOwner) {
  int sum = 0;
  auto owner = std::make_unique<Lifetime>();
  auto add = owner->guard([&](int number) { sum += number; });
  add(1);
  owner.reset();
  add(2);
  EXPECT_EQ(sum, 1);
}

}  // namespace
}  // namespace muster
