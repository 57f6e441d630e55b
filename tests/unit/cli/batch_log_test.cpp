#include "cli/batch/batch_log.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace muster::cli {
namespace {

// As version 1 is written. Every later release must read this.
constexpr std::string_view first_format =
    R"({"version":1,"batch":"jobs","jobs":3,"resumed":false,"time":"2027-01-04T10:00:00.120"}
{"version":1,"line":1,"command":"a","repeat":0,"attempt":1,"status":0,"seconds":0.5,"time":"2027-01-04T10:00:00.644"}
{"version":1,"line":2,"command":"a","repeat":1,"attempt":1,"status":3,"seconds":0.5,"time":"2027-01-04T10:00:00.645"}
{"version":1,"batch":"jobs","jobs":3,"resumed":true,"time":"2027-01-04T10:01:00.000"}
{"version":1,"line":3,"command":"b 'c d'","repeat":0,"attempt":2,"status":0,"seconds":1,"time":"2027-01-04T10:01:01.000"}
)";

TEST(BatchLogTest, ReadsTheFirstFormat) {
  const BatchHistory history = parse_batch_log(first_format, "log");
  EXPECT_TRUE(history.has_succeeded({9, "a", 0}));
  EXPECT_FALSE(history.has_succeeded({2, "a", 1}));
  EXPECT_TRUE(history.has_succeeded({3, "b 'c d'", 0}));
}

TEST(BatchLogTest, ALogThatIsCutAnywhereKeepsItsWholeRecords) {
  for (std::size_t size = 0; size <= first_format.size(); ++size) {
    const std::string_view text = first_format.substr(0, size);
    EXPECT_EQ(parse_batch_log(text, "log").whole_bytes, text.rfind('}') + 1) << size;
  }
}

TEST(BatchLogTest, AFreshRunForgetsTheOnesBefore) {
  const std::string text =
      std::string(first_format).append(first_format, 0, first_format.find('\n'));
  EXPECT_TRUE(parse_batch_log(text, "log").succeeded.empty());
}

TEST(BatchLogTest, AStatusThatOnlyRoundsToZeroIsNoSuccess) {
  for (const std::string status : {"0.5", "4294967296", "1e111", "false"}) {
    const std::string text = R"({"version":1,"command":"a","repeat":0,"status":)" + status + "}\n";
    EXPECT_THROW(parse_batch_log(text, "log"), UsageError) << status;
  }
}

TEST(BatchLogTest, AnotherKindOfFileIsNotTakenForATornLog) {
  EXPECT_THROW(parse_batch_log("-n 2 ./app\n", "log"), UsageError);
  EXPECT_THROW(parse_batch_log(R"({"version":2,"batch":"","resumed":true})", "log"), UsageError);
}

}  // namespace
}  // namespace muster::cli
