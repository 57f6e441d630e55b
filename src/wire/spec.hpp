#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/id_set.hpp"
#include "base/ids.hpp"
#include "base/packed_environment.hpp"
#include "plan/request.hpp"
#include "plan/topology.hpp"

// What the options come down to: a job, and the pool that it runs in.
namespace muster::wire {

using Milliseconds = std::chrono::milliseconds;

struct InputSpec {
  enum class To : std::uint8_t { rank, all, none };
  To to = To::rank;
  Rank rank = 0;

  void serialize(auto& archive) { archive(to, rank); }
};

// Patterns take %r rank, %j job, %h host, %n node, %s "stdout" or "stderr", %t time, %% a percent
// sign, and Hydra's %g and %p.
struct OutputSpec {
  std::string label;        // The pattern that starts each line.
  std::string stdout_file;  // The pattern of a file that gets the stream in place of Muster's own.
  std::string stderr_file;
  bool copy_files = false;  // Muster's own streams get it as well.
  bool merge_stderr = false;
  bool json = false;
  bool dedup = false;
  std::optional<IdSet> ranks;  // Only these are shown.

  void serialize(auto& archive) {
    archive(label, stdout_file, stderr_file, copy_files, merge_stderr, json, dedup, ranks);
  }
};

enum class Personality : std::uint8_t { both, ompi, hydra };

enum class Tolerance : std::uint8_t {
  none,        // A failure ends the job.
  keep_going,  // The other ranks run on; the job's status is the first failure's.
  ulfm,        // Survivors are told, and the job's status is theirs.
  no_cleanup,  // MPICH's way: survivors get SIGUSR1 and read PMI_dead_processes.
};

struct JobSpec {
  std::vector<plan::App> apps;
  plan::Policy policy;
  PackedEnvironment environment;  // The caller's, less what the options withhold.
  InputSpec input;
  OutputSpec output;
  std::optional<Milliseconds> timeout;
  Milliseconds grace{10'000};
  Tolerance tolerance = Tolerance::none;
  std::uint32_t max_restarts = 0;
  bool keep_orphans = false;
  bool verbose = false;
  bool tune = true;
  Personality personality = Personality::both;
  bool torch = false;
  bool report_bindings = false;
  std::optional<std::uint32_t> universe;
  std::map<std::uint32_t, std::vector<std::string>> psets;  // Names, by section.
  std::string memory_kinds;                                 // MPI's memory allocation kinds.
  bool ship_programs = false;                               // --bcast
  std::vector<std::string> ship_files;                      // Absolute.

  void serialize(auto& archive) {
    archive(apps, policy, environment, input, output, timeout, grace, tolerance, max_restarts,
            keep_orphans, verbose, tune, personality, torch, report_bindings, universe, psets,
            memory_kinds, ship_programs, ship_files);
  }
};

// How agents get onto other hosts, and stay in touch.
struct StartSpec {
  enum class Starter : std::uint8_t { shell, slurm, fork };  // fork: every host is this one.
  Starter starter = Starter::shell;
  std::vector<std::string> shell{"ssh"};  // The remote shell with its arguments.
  std::vector<std::string> srun_arguments;
  std::string agent_path;        // Muster on the other hosts; empty: where it is here.
  std::string temporary_folder;  // On every host; empty: $TMPDIR.
  std::uint32_t fanout = 32;     // 0: the head starts them all.
  std::string interface;         // Where the head listens, for agents that a scheduler starts.
  std::vector<std::string> include_transports;
  std::vector<std::string> exclude_transports;
  Milliseconds start_timeout{60'000};
  Milliseconds silence_timeout{8'000};  // 0: a silent host is never given up.
  plan::Detail detail = plan::Detail::cpus;

  void serialize(auto& archive) {
    archive(starter, shell, srun_arguments, agent_path, temporary_folder, fanout, interface,
            include_transports, exclude_transports, start_timeout, silence_timeout, detail);
  }
};

// Where published names live. By default, in the head.
struct NamesSpec {
  bool share = false;  // With the user's other launches on this host.
  std::string server;  // A URI, or "file:PATH".
  bool wait_for_server = false;
  Milliseconds wait_limit{10'000};

  void serialize(auto& archive) { archive(share, server, wait_for_server, wait_limit); }
};

struct PoolSpec {
  std::vector<plan::HostEntry> hosts;  // Each name once. Empty: this host.
  StartSpec start;
  NamesSpec names;

  void serialize(auto& archive) { archive(hosts, start, names); }
};

}  // namespace muster::wire
