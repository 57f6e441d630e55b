#pragma once

#include "wire/job.hpp"

// What the PMI-1, PMI-2 and PMIx servers ask of the runtime, on their ranks' behalf.
namespace muster::wire {

// To the rank's own agent. Answer the rank only after the reply, or its exit may come first.
struct EnterPhase {
  static constexpr Tag tag = tags::wire_up + 1;
  using Reply = Done;
  Name rank;
  Phase phase = Phase::joined;
  void serialize(auto& archive) { archive(rank, phase); }
};

// To the rank's own agent: end its whole family. For MPI_Abort, and for a broken protocol.
struct Abort {
  static constexpr Tag tag = tags::wire_up + 2;
  using Reply = Done;
  Name rank;
  std::int32_t code = 0;  // As given; the agent makes an exit status of it.
  std::string cause;      // As in JobFault.
  void serialize(auto& archive) { archive(rank, code, cause); }
};

// To the head, at most once per job and host: a rank here waits for all the others to join. If one
// has exited without joining, or does so later, the job fails.
struct Waiting {
  static constexpr Tag tag = tags::wire_up + 3;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// To the local agent, once per host that takes part: an allgather, or with no data a barrier.
// Fences with the same key and jobs pair up in the order sent.
struct Fence {
  static constexpr Tag tag = tags::wire_up + 4;
  struct Reply {
    Bytes data;  // Every host's, end to end, in no set order.
    void serialize(auto& archive) { archive(data); }
  };
  std::string key;
  IdSet jobs;  // It fails if one of them ends meanwhile.
  IdSet hosts;
  Bytes data;
  // It fails if one of these does, or has. The same for all fences of its key.
  std::map<JobId, IdSet> members;
  void serialize(auto& archive) { archive(key, jobs, hosts, data, members); }
};

// Agent to parent: a fence with the data of its whole subtree.
struct FenceUp {
  static constexpr Tag tag = tags::wire_up + 5;
  Fence fence;
  std::uint32_t gathered = 1;  // From so many hosts.
  void serialize(auto& archive) {
    archive(fence.key, fence.jobs, fence.hosts, fence.data, gathered);
  }
};

// To all of a fence's hosts, from the lowest agent above them all.
struct FenceDown {
  static constexpr Tag tag = tags::wire_up + 6;
  std::string key;
  IdSet jobs;
  Bytes data;
  bool whole = true;  // No host's part is missing.
  void serialize(auto& archive) { archive(key, jobs, data, whole); }
};

// Head to every agent, when a job of several hosts has failed: its fences will never complete.
struct ForgetFences {
  static constexpr Tag tag = tags::wire_up + 10;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// To the head. The reply comes once all the new ranks run; a failed start harms no other job.
// An app with no directory gets the parent's; hosts that the pool lacks are started.
struct Spawn {
  static constexpr Tag tag = tags::wire_up + 7;
  struct Reply {
    JobId job = 0;
    std::uint32_t size = 0;
    void serialize(auto& archive) { archive(job, size); }
  };
  Name parent;
  std::vector<plan::App> apps;
  std::optional<plan::Policy> policy;
  std::vector<plan::HostEntry> added_hosts;
  std::map<std::string, std::string> preset;
  void serialize(auto& archive) { archive(parent, apps, policy, added_hosts, preset); }
};

// To the head: another running job's layout, without its environment.
struct DescribeJob {
  static constexpr Tag tag = tags::wire_up + 8;
  using Reply = Launch;
  JobId job = 0;
  void serialize(auto& archive) { archive(job); }
};

// Head to itself, for the name service: these ranks are gone.
struct Departed {
  static constexpr Tag tag = tags::wire_up + 9;
  JobId family = 0;
  JobId job = 0;
  IdSet ranks;
  bool job_over = false;
  bool family_over = false;
  void serialize(auto& archive) { archive(family, job, ranks, job_over, family_over); }
};

}  // namespace muster::wire
