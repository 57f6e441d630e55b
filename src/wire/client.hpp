#pragma once

#include "wire/job.hpp"

// Between the head and the clients that give it jobs. A client numbers its jobs with tickets.
namespace muster::wire {

// What a job used, and when things happened, counted from its submission.
struct Usage {
  plan::Plan plan;
  std::vector<RankEnd> ranks;
  Duration launched{};  // The hosts were up, there was room, and the ranks were placed.
  Duration finished{};
  void serialize(auto& archive) { archive(plan, ranks, launched, finished); }
};

struct Outcome {
  std::int32_t status = 0;
  std::string report;           // For stderr, as it is.
  bool output_stalled = false;  // Output was given up on, so stderr may be stuck as well.
  bool reader_left = false;     // Of the job's output.
  std::optional<Usage> usage;
  void serialize(auto& archive) { archive(status, report, output_stalled, reader_left, usage); }
};

// The job's stdin, stdout and stderr are attached. The reply comes when nothing of it is left.
struct Submit {
  static constexpr Tag tag = tags::client + 1;
  using Reply = Outcome;
  std::uint64_t ticket = 0;
  JobSpec spec;
  Terminal terminal;
  bool input_passable = false;  // A rank may be given the attached stdin itself.
  std::uint32_t umask = 0;
  bool hold = false;  // As in Launch; SIGCONT lets the ranks go.
  bool wants_usage = false;
  void serialize(auto& archive) {
    archive(ticket, spec, terminal, input_passable, umask, hold, wants_usage);
  }
};

// Head to client: every rank is running.
struct JobStarted {
  static constexpr Tag tag = tags::client + 2;
  std::uint64_t ticket = 0;
  plan::Plan plan;
  std::vector<std::int32_t> pids;  // By rank.
  void serialize(auto& archive) { archive(ticket, plan, pids); }
};

// Head to client, while the start is slow: the hosts that it waits for. None: the wait is over.
struct AwaitingHosts {
  static constexpr Tag tag = tags::client + 3;
  std::uint32_t waiting = 0;
  std::uint32_t total = 0;
  std::vector<std::string> names;  // The first few.
  void serialize(auto& archive) { archive(waiting, total, names); }
};

// Head to client: read up to so many more bytes of stdin.
struct WantInput {
  static constexpr Tag tag = tags::client + 4;
  std::uint64_t ticket = 0;
  std::uint64_t bytes = 0;
  void serialize(auto& archive) { archive(ticket, bytes); }
};

// Client to head. No bytes: the end.
struct ClientInput {
  static constexpr Tag tag = tags::client + 5;
  std::uint64_t ticket = 0;
  Bytes bytes;
  void serialize(auto& archive) { archive(ticket, bytes); }
};

// Client to head: the caller got this signal.
struct ClientSignal {
  static constexpr Tag tag = tags::client + 6;
  std::uint64_t ticket = 0;
  std::int32_t signal = 0;
  void serialize(auto& archive) { archive(ticket, signal); }
};

struct PoolStatus {
  struct Host {
    std::string name;
    std::uint32_t slots = 0;
    std::uint32_t busy = 0;
    std::string lost;  // Why, if it is.
    void serialize(auto& archive) { archive(name, slots, busy, lost); }
  };
  std::vector<Host> hosts;
  std::uint64_t running = 0;
  std::uint64_t queued = 0;
  std::uint64_t finished = 0;

  [[nodiscard]] std::uint64_t slots() const {
    std::uint64_t sum = 0;
    for (const Host& host : hosts) sum += host.slots;
    return sum;
  }
  void serialize(auto& archive) { archive(hosts, running, queued, finished); }
};

// Answered once no host is still starting.
struct AskStatus {
  static constexpr Tag tag = tags::client + 7;
  using Reply = PoolStatus;
  void serialize(auto& /*archive*/) {}
};

// Fails if such a job could never run in this pool. Ask once no host is still starting.
struct CheckFit {
  static constexpr Tag tag = tags::client + 9;
  using Reply = Done;
  std::vector<plan::App> apps;
  plan::Policy policy;
  void serialize(auto& archive) { archive(apps, policy); }
};

// Ends every job, and then the pool; the link closes when the head is gone.
struct StopPool {
  static constexpr Tag tag = tags::client + 8;
  void serialize(auto& /*archive*/) {}
};

}  // namespace muster::wire
