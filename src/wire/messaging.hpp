#pragma once

#include "base/id_set.hpp"
#include "base/result.hpp"
#include "wire/codec.hpp"
#include "wire/frame.hpp"

// The messaging layer's own messages.
namespace muster::wire {

struct Ping {
  static constexpr Tag tag = tags::messaging + 1;
  using Reply = Done;
  void serialize(auto& /*archive*/) {}
};

// The payload of a frame that answers a request with a failure.
struct Refusal {
  Failure failure;
  void serialize(auto& archive) { archive(failure); }
};

// Another message, on its way down the tree to the agents of these hosts.
struct Multicast {
  static constexpr Tag tag = tags::messaging + 2;
  IdSet hosts;
  Tag inner_tag = 0;
  Bytes inner;
  void serialize(auto& archive) { archive(hosts, inner_tag, inner); }
};

}  // namespace muster::wire
