#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/id_set.hpp"
#include "plan/topology.hpp"

// What the user asks to have placed.
namespace muster::plan {

// A host as the user or the scheduler named it.
struct HostEntry {
  std::string name;
  std::string user;  // For the remote shell; usually empty.
  std::optional<std::uint32_t> slots;
  std::optional<std::uint32_t> max_slots;

  void serialize(auto& archive) { archive(name, user, slots, max_slots); }
};

// One `:` section of a job.
struct App {
  std::vector<std::string> argv;
  std::string directory;                 // Absolute.
  std::vector<std::string> search_path;  // Tried before PATH.
  Environment environment;               // On top of the job's, on every host.
  std::vector<std::string> hidden;       // Variables of the job's that this section doesn't get.
  std::optional<std::uint32_t> count;    // Nothing: fill the slots.
  std::vector<HostEntry> hosts;          // Empty: any of the pool's.

  void serialize(auto& archive) {
    archive(argv, directory, search_path, environment, hidden, count, hosts);
  }
};

// One line of a rankfile, or of a hostfile that is followed line by line.
struct Pin {
  std::string host;    // A name, or "+n2" for the pool's third host.
  std::string cores;   // "0-3", or "1:0-3" within a package. Empty: as the policy binds.
  std::string origin;  // "file:line"

  void serialize(auto& archive) { archive(host, cores, origin); }
};

// Which host, and which part of it, each rank goes to.
struct Mapping {
  enum class By : std::uint8_t {
    slot,    // Fill one host, then the next.
    node,    // One rank to each host in turn.
    object,  // Fill one host, one rank to each object of `level` in turn; then the next.
  };
  By by = By::slot;
  Level level = Level::node;
  std::uint32_t width = 1;       // This many neighbouring objects count as one.
  std::uint32_t per_object = 0;  // ppr: this many ranks on each object, and no more.
  std::uint32_t per_turn = 0;    // Hydra's -ppn: this many on each host, and round again.
  bool span = false;             // Take the objects of all hosts in turn.
  std::vector<Pin> pins;         // By rank. They overrule the rest.

  void serialize(auto& archive) { archive(by, level, width, per_object, per_turn, span, pins); }
};

// In which order the mapped ranks are numbered.
struct Ranking {
  enum class By : std::uint8_t { mapping, slot, node, object };
  By by = By::mapping;
  std::optional<Level> level;  // Nothing: the mapping's.
  bool fill = false;           // All ranks of one object, then those of the next.
  bool span = false;           // The objects of all hosts in turn.

  void serialize(auto& archive) { archive(by, level, fill, span); }
};

struct Binding {
  enum class To : std::uint8_t { automatic, none, object, cpu_list, core_list };
  To to = To::automatic;
  Level level = Level::core;
  std::uint32_t width = 1;       // This many neighbouring objects count as one.
  std::vector<IdSet> list;       // By local rank, repeated as needed. Empty: every CPU.
  std::optional<bool> overload;  // Whether ranks may share a core; nothing: not stated.

  void serialize(auto& archive) { archive(to, level, width, list, overload); }
};

struct MemoryBinding {
  // The values are the kernel's MPOL_*.
  enum class Mode : std::uint8_t {
    inherit = 0,
    preferred = 1,
    bind = 2,
    interleave = 3,
    local = 4
  };
  Mode mode = Mode::inherit;
  IdSet nodes;  // Empty: those of the rank's CPUs.

  void serialize(auto& archive) { archive(mode, nodes); }
};

// How ranks are mapped, numbered and bound. As constructed, it is Muster's default.
struct Policy {
  Mapping mapping;
  Ranking ranking;
  Binding binding;
  MemoryBinding memory;
  IdSet cpu_set;                      // Only these cores (or hardware threads), counted from 0.
  std::uint32_t cpus_per_rank = 0;    // PE; 0: not stated.
  std::uint32_t gpus_per_rank = 0;    //
  bool hwthreads = false;             // A hardware thread counts as a core.
  bool no_local = false;              // Nothing runs on the head's host.
  std::optional<bool> oversubscribe;  // Whether ranks may outnumber slots; nothing: not stated.
  std::optional<Level> slots_from;    // What to count on a host whose slots are not given.

  // What counts as one CPU: a core or a hardware thread.
  [[nodiscard]] Level unit() const {
    const bool bound_to_threads =
        binding.to == Binding::To::object && binding.level == Level::hwthread;
    return hwthreads || bound_to_threads || mapping.level == Level::hwthread ? Level::hwthread
                                                                             : Level::core;
  }

  void serialize(auto& archive) {
    archive(mapping, ranking, binding, memory, cpu_set, cpus_per_rank, gpus_per_rank, hwthreads,
            no_local, oversubscribe, slots_from);
  }
};

}  // namespace muster::plan
