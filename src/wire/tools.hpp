#pragma once

#include "wire/job.hpp"

// What tools ask of the head.
namespace muster::wire {

struct JobSummary {
  JobId job = 0;
  std::string label;
  std::string state;  // "queued", "starting", "running" or "ending".
  std::string command;
  std::uint32_t ranks = 0;
  std::uint32_t hosts = 0;
  Duration age{};
  void serialize(auto& archive) { archive(job, label, state, command, ranks, hosts, age); }
};

struct ListJobs {
  static constexpr Tag tag = tags::tools + 1;
  struct Reply {
    std::vector<JobSummary> jobs;
    void serialize(auto& archive) { archive(jobs); }
  };
  void serialize(auto& /*archive*/) {}
};

struct RankSummary {
  Rank rank = 0;
  std::string host;
  std::string program;
  std::int32_t pid = 0;  // 0 once it has exited.
  std::string state;     // "running", "sleeping", "waiting", "stopped" or "exited".
  IdSet cpus;            // Empty: unbound.
  Duration cpu{};        // These two are of its whole process group.
  std::uint64_t resident_bytes = 0;
  void serialize(auto& archive) {
    archive(rank, host, program, pid, state, cpus, cpu, resident_bytes);
  }
};

struct ListRanks {
  static constexpr Tag tag = tags::tools + 2;
  struct Reply {
    std::vector<RankSummary> ranks;  // Ascending.
    void serialize(auto& archive) { archive(ranks); }
  };
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// The ranks that have each stack, whose functions are listed outermost first.
using Stacks = std::map<std::vector<std::string>, IdSet>;

struct SampleStacks {
  static constexpr Tag tag = tags::tools + 3;
  struct Reply {
    Stacks stacks;
    void serialize(auto& archive) { archive(stacks); }
  };
  JobId job = 0;
  Milliseconds patience{30'000};  // Ranks that a host hasn't reached by then are left out.
  void serialize(auto& archive) { archive(job, patience); }
};

// One of the two above, passed down the tree. Each agent merges its own answer with its children's.
template <class Question>
struct Survey {
  static constexpr Tag tag = Question::tag + 0x80;
  using Reply = typename Question::Reply;
  IdSet hosts;
  Question question;
  void serialize(auto& archive) { archive(hosts, question); }
};

// Every rank gets the signal, and that is all: there is no grace period to run out.
struct SignalJob {
  static constexpr Tag tag = tags::tools + 4;
  using Reply = Done;
  JobId job = 0;
  std::int32_t signal = 0;
  void serialize(auto& archive) { archive(job, signal); }
};

// From now on, the asker is sent Tapped requests.
struct Subscribe {
  static constexpr Tag tag = tags::tools + 5;
  struct Reply {
    std::uint64_t tap = 0;
    void serialize(auto& archive) { archive(tap); }
  };
  JobId job = 0;
  std::optional<IdSet> ranks;  // Nothing: all.
  bool out = true;
  bool err = true;
  bool exclusive = false;  // The job's own streams don't get it.
  void serialize(auto& archive) { archive(job, ranks, out, err, exclusive); }
};

// Head to tool. Reply once the bytes are dealt with: that is the flow control. A failure ends the
// subscription.
struct Tapped {
  static constexpr Tag tag = tags::tools + 6;
  using Reply = Done;
  std::uint64_t tap = 0;
  Rank rank = 0;
  Stream stream = Stream::out;
  Bytes bytes;
  std::uint64_t missed = 0;  // Bytes left out just before these, because the tool was behind.
  bool last = false;         // The job is over.
  void serialize(auto& archive) { archive(tap, rank, stream, bytes, missed, last); }
};

// The reply follows the subscription's last byte.
struct Unsubscribe {
  static constexpr Tag tag = tags::tools + 7;
  using Reply = Done;
  JobId job = 0;
  std::uint64_t tap = 0;
  void serialize(auto& archive) { archive(job, tap); }
};

}  // namespace muster::wire
