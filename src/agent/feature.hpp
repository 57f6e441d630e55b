#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agent/folders.hpp"
#include "core/messaging/messenger.hpp"
#include "os/children.hpp"
#include "os/loop.hpp"
#include "wire/job.hpp"

// How the parts of an agent plug in: PMI, PMIx, start-up tuning, names, tools and so on.
namespace muster::agent {

// What all of one agent's parts share.
struct Context {
  os::Loop& loop;
  core::Messenger& messenger;
  os::Children& children;
  Folders& folders;
  const wire::PoolSpec& pool;  // Only the head's has the hosts.
  const std::string& pool_token;
  std::function<void()> quit;  // Kills this host's jobs, closes the features, stops the loop.

  [[nodiscard]] HostId host() const { return messenger.self().rank; }
  [[nodiscard]] bool is_head() const { return host() == 0; }
};

// This host's share of a job. It outlives every JobHooks made for it.
struct LocalJob {
  wire::Launch launch;
  plan::Node node = 0;
  std::vector<Rank> ranks;  // By local rank, as are the next two.
  std::vector<pid_t> pids;  // 0 unless the rank is running.
  plan::Seating seating;
};

// A feature's part in one job, on one host. It is destroyed when the job has ended on all hosts.
// Whatever throws Error while a job starts fails that job with that message and status.
class JobHooks {
 public:
  virtual ~JobHooks() = default;

  // Holds the ranks back until `go` is called.
  virtual void before_start(const std::function<void()>& go) { go(); }
  // Once for each section that has ranks here. `program` is the file that they will run.
  virtual void prepare_app(std::uint32_t /*app*/, const std::string& /*program*/,
                           Environment& /*environment*/) {}
  virtual void prepare_rank(std::size_t /*local*/, os::Command& /*command*/) {}
  // Follows prepare_rank, even if the start failed. The rank has its descriptors by now.
  virtual void rank_started(std::size_t /*local*/) {}
  // Before the exit is reported, so that the rank's last words count.
  virtual void rank_ended(std::size_t /*local*/) {}
  // The same for a rank that seems not to have finalized. Its exit waits for `heard`.
  virtual void hear_out(std::size_t /*local*/, const std::function<void()>& heard) { heard(); }
  // Ranks of this job's family have failed, here or elsewhere, and the family goes on.
  virtual void ranks_failed(const wire::RanksFailed& /*failed*/) {}
};

// A part of the agent, made when the agent starts. It must cost next to nothing until used.
class Feature {
 public:
  virtual ~Feature() = default;
  // A job is about to start here. Null if the feature has no part in it.
  virtual std::unique_ptr<JobHooks> join(LocalJob& /*job*/) { return nullptr; }
  // The agent is about to exit, with no job left. It waits for `closed`; then whatever processes
  // remain are killed.
  virtual void close(const std::function<void()>& closed) { closed(); }
};

}  // namespace muster::agent
