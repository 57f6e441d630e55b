#pragma once

#include "wire/job.hpp"

// What the PMI servers ask of the head, beyond wire_up.hpp.
namespace muster::wire {

// Answered once more than `known` of the job's ranks are gone.
struct AwaitDepartures {
  static constexpr Tag tag = tags::pmi + 1;
  struct Reply {
    IdSet ranks;  // All that are.
    void serialize(auto& archive) { archive(ranks); }
  };
  JobId job = 0;
  std::uint64_t known = 0;
  void serialize(auto& archive) { archive(job, known); }
};

}  // namespace muster::wire
