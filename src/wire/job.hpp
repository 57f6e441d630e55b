#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/scheduler.hpp"
#include "plan/plan.hpp"
#include "wire/codec.hpp"
#include "wire/frame.hpp"
#include "wire/spec.hpp"

// A job's life, between the head and the agents of the job's hosts.
namespace muster::wire {

enum class Stream : std::uint8_t { out, err };

// What the caller's own streams are.
struct Terminal {
  bool out = false;  // stdout is a terminal.
  bool err = false;
  bool joined = false;  // stdout and stderr are one file, so the order between them shows.
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
  bool status_line = false;  // The caller keeps one there, which output has to erase.
  void serialize(auto& archive) { archive(out, err, joined, rows, columns, status_line); }
};

// Head to agents: start your ranks.
struct Launch {
  static constexpr Tag tag = tags::job + 1;
  std::string pool_token;  // Random, so unique among all pools everywhere.
  std::string label;       // The job as users name it: MUSTER_JOB.
  JobId job = 0;
  JobId family = 0;            // The submitted job that this one is, or descends from.
  std::optional<Name> parent;  // The rank that spawned it.
  std::map<std::string, std::string> preset;  // In its key-value store from the start.
  std::uint32_t attempt = 0;                  // Restarts so far.
  JobSpec spec;
  plan::Plan plan;
  Terminal terminal;
  bool direct_input = false;  // The rank that takes stdin is on the head's host, and gets the file.
  std::uint32_t window = 0;   // Bytes of output that a host may send ahead.
  std::uint32_t umask = 0;
  bool hold = false;  // Stop the ranks as they start, for a debugger.
  std::string torch_address;
  std::uint16_t torch_port = 0;

  void serialize(auto& archive) {
    archive(pool_token, label, job, family, parent, preset, attempt, spec, plan, terminal,
            direct_input, window, umask, hold, torch_address, torch_port);
  }
};

// Agent to head: all of this host's ranks are running.
struct HostStarted {
  static constexpr Tag tag = tags::job + 2;
  JobId job = 0;
  std::vector<std::int32_t> pids;  // By local rank.
  void serialize(auto& archive) { archive(job, pids); }
};

// How far a rank has come in wire-up.
enum class Phase : std::uint8_t { apart, joined, finalized };

struct RankEnd {
  Rank rank = 0;
  std::int32_t pid = 0;
  std::int32_t code = 0;
  std::int32_t signal = 0;  // The one that killed it, or 0.
  Phase phase = Phase::apart;
  // Since the launch reached its host; 0 for what never happened.
  Duration started{};
  Duration joined{};
  Duration finalized{};
  Duration ended{};
  Duration cpu{};
  std::uint64_t peak_bytes = 0;
  void serialize(auto& archive) {
    archive(rank, pid, code, signal, phase, started, joined, finalized, ended, cpu, peak_bytes);
  }
};

// Agent to head.
struct RanksEnded {
  static constexpr Tag tag = tags::job + 3;
  JobId job = 0;
  std::vector<RankEnd> ranks;
  // Those that were dying, of no abort of theirs, before their host heard of any failure.
  IdSet early;
  void serialize(auto& archive) { archive(job, ranks, early); }
};

// Agent to head: the job can't go on, for a reason other than an exit.
struct JobFault {
  static constexpr Tag tag = tags::job + 4;
  JobId job = 0;
  IdSet ranks;  // May be empty.
  std::int32_t pid = 0;
  std::int32_t status = 0;
  std::string cause;  // Follows "rank 3 of ./app on host a ": "called MPI_Abort with code 7".
  bool abort = false;
  void serialize(auto& archive) { archive(job, ranks, pid, status, cause, abort); }
};

// Head to agents.
struct SignalRanks {
  static constexpr Tag tag = tags::job + 5;
  JobId job = 0;
  std::int32_t signal = 0;
  bool ending = false;  // Start no more ranks.
  void serialize(auto& archive) { archive(job, signal, ending); }
};

// Head to the agents of a family that tolerates failures.
struct RanksFailed {
  static constexpr Tag tag = tags::job + 6;
  JobId family = 0;
  JobId job = 0;
  IdSet ranks;
  void serialize(auto& archive) { archive(family, job, ranks); }
};

// Agent to head: no process of the job is left here, and all its output has been sent.
struct HostDone {
  static constexpr Tag tag = tags::job + 7;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// Head to agents, once all are done: nobody will ask for the job's data again, so clean up.
struct Retire {
  static constexpr Tag tag = tags::job + 8;
  JobId job = 0;
  bool clean = false;  // Nothing went wrong.
  void serialize(auto& archive) { archive(job, clean); }
};

struct HostRetired {
  static constexpr Tag tag = tags::job + 9;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// Output goes to the head as bare bytes, from the rank's own name, so that nothing copies it.
// It is whole lines, or else the start of one that is overdue. No bytes: the stream has ended,
// which is said only in the middle of a line or when the job's output goes to files.
constexpr Tag stdout_tag = tags::job + 10;
constexpr Tag stderr_tag = tags::job + 11;
// What each such frame costs in credit besides its bytes, so that tiny ones are bounded too.
constexpr std::size_t output_overhead = 256;

// Head to agent: so many more bytes of output may be sent.
struct OutputCredit {
  static constexpr Tag tag = tags::job + 12;
  JobId job = 0;
  std::uint64_t bytes = 0;
  void serialize(auto& archive) { archive(job, bytes); }
};

// Head to agents: more of stdin. No bytes: its end.
struct Input {
  static constexpr Tag tag = tags::job + 13;
  JobId job = 0;
  Bytes bytes;
  void serialize(auto& archive) { archive(job, bytes); }
};

// Agent to head: how much of stdin all of this host's readers have taken, in total.
struct InputTaken {
  static constexpr Tag tag = tags::job + 14;
  JobId job = 0;
  std::uint64_t total = 0;
  bool closed = false;  // None of them is left.
  void serialize(auto& archive) { archive(job, total, closed); }
};

// Anyone to head: text for the job's stderr, such as an MPI's help message or a --verbose line.
// Of those with the same key, only the first is shown.
struct Notice {
  static constexpr Tag tag = tags::job + 15;
  JobId job = 0;
  std::string key;  // Empty: always shown.
  std::string text;
  void serialize(auto& archive) { archive(job, key, text); }
};

}  // namespace muster::wire
