#pragma once

#include <string>
#include <vector>

#include "wire/codec.hpp"
#include "wire/frame.hpp"
#include "wire/spec.hpp"

// Between the head's table of hosts and the tree of agents.
namespace muster::wire {

// Head to its own tree: start agents on these, as hosts `first`, `first` + 1, and so on.
// Each of them is later in a HostUp, or a HostsLost, or first one and then the other.
struct Grow {
  static constexpr Tag tag = tags::tree + 1;
  HostId first = 0;
  std::vector<plan::HostEntry> hosts;
  void serialize(auto& archive) { archive(first, hosts); }
};

// A new agent to the head.
struct HostUp {
  static constexpr Tag tag = tags::tree + 2;
  plan::Topology topology;
  void serialize(auto& archive) { archive(topology); }
};

// To the head: `host` failed, or never started.
struct HostsLost {
  static constexpr Tag tag = tags::tree + 3;
  HostId host = 0;
  IdSet hosts;        // It, and all that were reached through it.
  std::string cause;  // Follows "host a: ".
  void serialize(auto& archive) { archive(host, hosts, cause); }
};

}  // namespace muster::wire
