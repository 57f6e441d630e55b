#include "pmi/server.hpp"

#include <gtest/gtest.h>

#include "support/manual_clock.hpp"
#include "wire/pmi.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmi {
namespace {

using namespace std::chrono_literals;

// Ranks 0 and 1 of a job of three. The test plays the head, and the host of rank 2.
class PmiServer : public testing::Test, Surroundings {
 protected:
  PmiServer() {
    handlers_.push_back(messenger_.serve<wire::EnterPhase>(
        [](const auto&, const auto& responder) { responder.reply({}); }));
    handlers_.push_back(messenger_.serve<wire::Abort>(
        [this](const wire::Abort& abort, const auto&) { faults.push_back(abort.cause); }));
    handlers_.push_back(messenger_.on<wire::JobFault>([this](Name, const wire::JobFault& fault) {
      faults.push_back(fault.ranks.text() + " " + fault.cause);
    }));
    handlers_.push_back(
        messenger_.serve<wire::Fence>([this](const wire::Fence& fence, const auto& responder) {
          fences.emplace_back(fence, responder);
        }));
    handlers_.push_back(messenger_.serve<wire::AwaitDepartures>(
        [this](const auto&, const auto& responder) { departures.push_back(responder); }));
  }

  std::string heard(std::size_t local) {
    clock.advance();
    return std::exchange(sent_[local], {});
  }
  std::string say(std::size_t local, const std::string& bytes) {
    server.receive(local, bytes);
    return heard(local);
  }
  std::string say_two(std::size_t local, const Message& message) {
    const std::string frame = say(local, encode(Version::two, message));
    return frame.substr(std::min<std::size_t>(6, frame.size()));
  }
  void start_two() {
    for (const std::size_t local : {0, 1}) say(local, "cmd=init pmi_version=2 pmi_subversion=0\n");
  }

  test::ManualClock clock;
  core::Messenger messenger_{clock, Name::head()};
  wire::Launch launch{
      .pool_token = "t",
      .job = 1,
      .plan = {.app_sizes = {3}, .blocks = {{0, 1, 2}, {1, 1, 1}}, .runs = {{0, 2, 0}}}};
  std::vector<Rank> ranks{0, 1};
  Server server{messenger_, launch, ranks, *this};
  std::vector<std::string> faults;
  std::vector<std::string> doomed;
  std::vector<std::pair<wire::Fence, core::Responder<wire::Fence>>> fences;
  std::vector<core::Responder<wire::AwaitDepartures>> departures;

 private:
  void send(std::size_t local, Bytes bytes) override { sent_[local] += bytes; }
  void remove_later(const std::string& pattern) override { doomed.push_back(pattern); }
  std::string topology_file() override { return "/topology.xml"; }
  std::string job_directory() override { return "/job"; }
  std::string read_file(const std::string& /*path*/) override { return {}; }

  std::map<std::size_t, std::string> sent_;
  std::vector<Handle> handlers_;
};

TEST_F(PmiServer, AnswersInTheOrderAsked) {
  EXPECT_EQ(
      say(0, "cmd=init pmi_version=1 pmi_subversion=1\ncmd=get_my_kvsname\ncmd=get key=none\n"),
      "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2\n"
      "cmd=my_kvsname rc=0 kvsname=muster-t-1\n"
      "cmd=get_result rc=1 msg=key_not_found\n");
}

TEST_F(PmiServer, ABarrierCarriesPutsBetweenHosts) {
  say(0, "cmd=put kvsname=k key=near value=1\ncmd=barrier_in\n");
  EXPECT_TRUE(fences.empty());
  EXPECT_EQ(say(1, "cmd=barrier_in\ncmd=get key=far\n"), "");
  Store far(1, {0, 1});
  far.put("far", "2");
  const Bytes all = fences.at(0).first.data + far.news_for({0, 1});
  fences[0].second.reply({all});
  EXPECT_EQ(heard(1), "cmd=barrier_out rc=0 tag=0\ncmd=get_result rc=0 value=2\n");
  far.exchanged({0, 1}, far.mark(), all);
  EXPECT_EQ(*far.find("near"), "1");
}

TEST_F(PmiServer, GroupBarriersOverlapAndStayOnTheirHost) {
  EXPECT_EQ(say(0, "cmd=barrier_in group=0,1:5\ncmd=barrier_in group=NODE:6\ncmd=get_appnum\n"),
            "cmd=appnum rc=0 appnum=0\n");
  EXPECT_EQ(say(1, "cmd=barrier_in group=NODE:6\n"), "cmd=barrier_out rc=0 tag=6\n");
  EXPECT_EQ(say(1, "cmd=barrier_in group=0,1:5\n"), "cmd=barrier_out rc=0 tag=5\n");
  EXPECT_EQ(heard(0), "cmd=barrier_out rc=0 tag=6\ncmd=barrier_out rc=0 tag=5\n");
  EXPECT_TRUE(fences.empty());
}

TEST_F(PmiServer, ABarrierWithARankThatHasLeftFailsTheJob) {
  say(0, "cmd=barrier_in group=0,2:1\n");
  clock.advance(300ms);
  departures.at(0).reply({{1}});
  clock.advance(300ms);
  EXPECT_TRUE(faults.empty());
  departures.at(1).reply({{1, 2}});
  clock.advance(300ms);
  EXPECT_EQ(faults.at(0), "2 exited, but other ranks wait for it in a barrier");
}

TEST_F(PmiServer, WithoutCleanUpABarrierGoesOnWithoutTheDead) {
  launch.spec.tolerance = wire::Tolerance::no_cleanup;
  say(0, "cmd=barrier_in\n");
  say(1, "cmd=barrier_in\n");
  server.ranks_failed({2});
  EXPECT_EQ(heard(0), "cmd=barrier_out rc=0 tag=0\n");
  EXPECT_EQ(say(0, "cmd=get key=PMI_dead_processes\n"), "cmd=get_result rc=0 value=2\n");
}

TEST_F(PmiServer, ANodeAttributeIsWaitedForWhileSomeoneCouldPutIt) {
  start_two();
  EXPECT_EQ(say_two(0, {"info-getnodeattr", {{"key", "a"}, {"wait", "TRUE"}}}), "");
  say_two(1, {"info-putnodeattr", {{"key", "a"}, {"value", "b"}}});
  EXPECT_EQ(heard(0).substr(6), "cmd=info-getnodeattr-response;rc=0;found=TRUE;value=b;");
  say_two(0, {"info-getnodeattr", {{"key", "never"}, {"wait", "TRUE"}}});
  server.rank_ended(1);
  EXPECT_NE(heard(0).find("rc=1;"), std::string::npos);
}

TEST_F(PmiServer, AThreadsRequestOvertakesAFence) {
  start_two();
  say_two(0, {"kvs-fence", {{"thrid", "a"}}});
  EXPECT_EQ(say_two(0, {"job-getid", {{"thrid", "b"}}}),
            "cmd=job-getid-response;thrid=b;rc=0;jobid=muster-t-1;");
}

TEST_F(PmiServer, AnAbortIsHeardBehindABarrier) {
  say(0, "cmd=barrier_in\ncmd=abort exitcode=7\n");
  EXPECT_EQ(faults, std::vector<std::string>{"called MPI_Abort with code 7"});
}

TEST_F(PmiServer, AValueMayBeAsLongAsTheLimitButNoLonger) {
  const std::string value(longest_value, 'v');
  say(0, "cmd=put kvsname=k key=k value=" + value + "\n");
  EXPECT_EQ(say(1, "cmd=get key=k\n"), "cmd=get_result rc=0 value=" + value + "\n");
  EXPECT_EQ(say(0, "cmd=put kvsname=k key=k value=x" + value + "\ncmd=nonsense\n"), "");
  EXPECT_EQ(faults,
            std::vector<std::string>{
                "broke the PMI protocol with a value of 1025 bytes, where the limit is 1024"});
}

TEST_F(PmiServer, OnlyMpichsOwnFilesAreRemoved) {
  const std::string stem = "cmd=put key=k value=2F6465762F73686D2F6D706963685F736861725F746D70";
  say(0, stem + "307268694537\n" + stem + "2A2A2A2A2A2A\n" + stem + "2F2E2E2F6162\n");
  EXPECT_EQ(doomed, std::vector<std::string>{"/dev/shm/mpich_shar_tmp0rhiE7"});
}

TEST_F(PmiServer, ASpawnedJobsUniverseHoldsItsParent) {
  EXPECT_EQ(say(0, "cmd=get_universe_size\n"), "cmd=universe_size rc=0 size=3\n");
  launch.parent = Name{9, 0};
  EXPECT_EQ(say(0, "cmd=get_universe_size\n"), "cmd=universe_size rc=0 size=4\n");
  launch.spec.universe = 8;
  EXPECT_EQ(say(0, "cmd=get_universe_size\n"), "cmd=universe_size rc=0 size=8\n");
}

TEST_F(PmiServer, HalfAMessageIsNotWaitedForForEver) {
  say(0, "cmd=get_ma");
  clock.advance(Connection::patience);
  EXPECT_EQ(faults.at(0), "broke the PMI protocol with half a message, then nothing for 10 s");
}

}  // namespace
}  // namespace muster::pmi
