#include "pmix/job_name.hpp"

#include <gtest/gtest.h>

namespace muster::pmix {
namespace {

TEST(JobName, ReadsBackHoweverFarTheJobIsFromItsFamily) {
  for (const JobId distance : {0U, 1U, 32766U, 32767U, 32768U, 4'000'000U}) {
    const JobName name{"a1-b2", 7, 7 + distance};
    EXPECT_EQ(JobName::parse(name.text()), name);
    const auto ordinal = std::stoul(name.text().substr(name.text().find('@') + 1));
    EXPECT_TRUE(ordinal >= 1 && ordinal < 32768) << name.text();
  }
}

TEST(JobName, RefusesWhatItWouldNotWrite) {
  for (const char* const text :
       {"", "muster", "muster-@", "prte-a-1@1", "muster-a-1", "muster-a-1@0", "muster-a-1@01",
        "muster-a-x@1", "muster-a-1@1+", "muster-a-1@1@1"}) {
    EXPECT_FALSE(JobName::parse(text)) << text;
  }
}

}  // namespace
}  // namespace muster::pmix
