#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/id_set.hpp"
#include "base/ids.hpp"

namespace muster::plan {

// A host's place among one job's hosts, from 0 in order of its lowest rank.
using Node = std::uint32_t;

// Where one rank sits on its host.
struct Seat {
  IdSet cpus;               // Empty: unbound.
  int memory_mode = 0;      // An MPOL_* value for set_mempolicy; 0 leaves the policy alone.
  IdSet memory_nodes;       //
  IdSet gpus;               // Indexes into the topology's.
  Environment environment;  // CUDA_VISIBLE_DEVICES and the like.

  auto operator<=>(const Seat&) const = default;
  void serialize(auto& archive) { archive(cpus, memory_mode, memory_nodes, gpus, environment); }
};

// The seats of one host, by local rank. Like hosts share one.
struct Seating {
  std::vector<Seat> seats;
  bool oversubscribed = false;
  bool movable = false;  // Other cores would do, if another launch has claimed these.

  auto operator<=>(const Seating&) const = default;
  void serialize(auto& archive) { archive(seats, oversubscribed, movable); }
};

// Where every rank of a job runs. Every agent gets all of it, so it is kept in runs: its size does
// not depend on the number of like hosts.
struct Plan {
  // The next ranks go `width` at a time to nodes first_node .. first_node + nodes - 1, `rounds`
  // times over.
  struct Block {
    Node first_node = 0;
    std::uint32_t nodes = 0;
    std::uint32_t width = 0;
    std::uint32_t rounds = 1;
    void serialize(auto& archive) { archive(first_node, nodes, width, rounds); }
  };

  // The next `nodes` nodes are hosts first_host, first_host + 1, ..., all seated alike.
  struct Run {
    HostId first_host = 0;
    std::uint32_t nodes = 0;
    std::uint32_t seating = 0;
    void serialize(auto& archive) { archive(first_host, nodes, seating); }
  };

  std::vector<std::uint32_t> app_sizes;  // Sections take ranks in order.
  std::vector<Block> blocks;
  std::vector<Run> runs;
  std::vector<Seating> seatings;
  std::string host_list;       // The nodes' names in order, compressed: "n[01-64],login".
  std::uint32_t universe = 0;  // The slots that the job and its children could use.

  [[nodiscard]] std::uint32_t size() const;
  [[nodiscard]] std::uint32_t node_count() const;
  [[nodiscard]] std::uint32_t app_of(Rank rank) const;
  [[nodiscard]] Node node_of(Rank rank) const;
  [[nodiscard]] std::vector<Rank> ranks_on(Node node) const;  // Ascending: by local rank.
  [[nodiscard]] HostId host_of(Node node) const;
  [[nodiscard]] std::optional<Node> node_at(HostId host) const;
  [[nodiscard]] const Seating& seating_of(Node node) const;
  [[nodiscard]] IdSet hosts() const;
  [[nodiscard]] IdSet hosts_of(const IdSet& ranks) const;
  [[nodiscard]] std::vector<std::string> host_names() const;  // By node.

  // Made by the first lookup, so the blocks and runs must not change after one.
  struct Index;
  mutable std::shared_ptr<const Index> index;

  void serialize(auto& archive) { archive(app_sizes, blocks, runs, seatings, host_list, universe); }
};

}  // namespace muster::plan
