#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace muster {

using JobId = std::uint32_t;   // Counts from 1 within a pool, and is never reused.
using Rank = std::uint32_t;    // A process's place in its job.
using HostId = std::uint32_t;  // A host's place in its pool; the head's host is 0.
using Bytes = std::string;     // Any bytes, not only text.

// Who sends or receives a message: a rank, or one of Muster's own processes.
struct Name {
  static constexpr JobId agents = 0;            // `rank` is the host.
  static constexpr JobId clients = 0xffffffff;  // Fronts and tools; the head numbers them.
  static constexpr JobId helpers = 0x80000000;  // Or-ed with the helper's number on host `rank`.

  JobId job = 0;
  Rank rank = 0;

  static constexpr Name agent(HostId host) { return {agents, host}; }
  static constexpr Name head() { return agent(0); }
  static constexpr Name client(std::uint32_t number) { return {clients, number}; }
  static constexpr Name helper(HostId host, std::uint32_t number) {
    return {helpers | number, host};
  }

  // The host of an agent or a helper, which the tree can route to.
  [[nodiscard]] constexpr bool names_host() const {
    return job == agents || (job != clients && (job & helpers) != 0);
  }

  auto operator<=>(const Name&) const = default;
  void serialize(auto& archive) { archive(job, rank); }
};

}  // namespace muster
