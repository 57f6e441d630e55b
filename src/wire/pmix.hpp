#pragma once

#include "base/result.hpp"
#include "wire/job.hpp"

// Between an agent and its PMIx helpers, and among the helpers.
namespace muster::wire {

// Agent to helper: this job has ranks here.
struct Enrol {
  static constexpr Tag tag = tags::pmix + 1;
  Launch launch;  // See layout_of.
  plan::Seating seating;
  std::string folder;  // The job's temporary one.

  // The MPI's own, which it may remove.
  [[nodiscard]] std::string job_folder() const { return folder + "/mpi"; }
  [[nodiscard]] std::string rank_folder(Rank rank) const {
    return job_folder() + "/" + std::to_string(rank);
  }
  void serialize(auto& archive) { archive(launch, seating, folder); }
};

// Only what PMIx tells ranks of a job.
Launch layout_of(const Launch& launch);

// Agent to helper. The connection is attached, and its greeting has been read from it.
struct Admit {
  static constexpr Tag tag = tags::pmix + 2;
  using Reply = Done;
  std::optional<Name> rank;  // Nothing: a tool.
  Bytes greeting;
  void serialize(auto& archive) { archive(rank, greeting); }
};

// Agent to helper: the rank has exited.
struct RankGone {
  static constexpr Tag tag = tags::pmix + 3;
  Name rank;
  void serialize(auto& archive) { archive(rank); }
};

// Agent to helper, of a rank that has exited. libpmix waits only 2 s for its finalize to be
// answered, so the request may still lie unread.
struct HearOut {
  static constexpr Tag tag = tags::pmix + 8;
  struct Reply {
    bool finalized = false;
    void serialize(auto& archive) { archive(finalized); }
  };
  Name rank;
  void serialize(auto& archive) { archive(rank); }
};

// Agent to helper: the job is over. The reply follows the clean-up that its ranks asked for.
struct Dismiss {
  static constexpr Tag tag = tags::pmix + 4;
  using Reply = Done;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// A helper's last words.
struct HelperFailed {
  static constexpr Tag tag = tags::pmix + 5;
  std::string cause;
  void serialize(auto& archive) { archive(cause); }
};

// To a rank's agent, which asks its helper: what the rank has put, once it has committed.
struct Fetch {
  static constexpr Tag tag = tags::pmix + 6;
  struct Reply {
    Bytes data;
    void serialize(auto& archive) { archive(data); }
  };
  Name rank;
  void serialize(auto& archive) { archive(rank); }
};

// To an agent: answer when this job is no longer there.
struct AwaitEnd {
  static constexpr Tag tag = tags::pmix + 7;
  using Reply = Done;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// What helpers put into a collective, and get out of it.
struct Parcel {
  std::vector<Bytes> pieces;  // One from each helper.
  // Families can't ask each other later, so when they meet they bring these along.
  std::vector<Launch> layouts;
  std::map<std::string, std::map<Rank, Bytes>> puts;  // By namespace.
  std::optional<Failure> failure;
  void serialize(auto& archive) { archive(pieces, layouts, puts, failure); }
};

}  // namespace muster::wire
