#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "wire/wire_up.hpp"

namespace muster::core {

// One agent's part in barriers and allgathers. Data goes up the tree only as far as the lowest
// agent that is above all of a fence's hosts, and comes down from there.
class Fences {
 public:
  explicit Fences(Messenger& messenger);

  // Fails this host's fences that need those ranks. What it put in stays, so that a host which
  // hears of the failure first and enters later is not left waiting.
  void abandon(JobId job, const IdSet& failed);
  void forget(JobId job);

 private:
  using Id = std::pair<std::string, IdSet>;  // Key and jobs.

  struct Series {
    // What has come in and not yet gone on, from each source, oldest first.
    std::map<HostId, std::deque<wire::FenceUp>> parts;
    std::deque<Responder<wire::Fence>> askers;
    std::map<JobId, IdSet> members;
    // Their fence went by without a host, whose loss they have yet to hear of.
    std::vector<Responder<wire::Fence>> stranded;
  };

  [[nodiscard]] bool any_failed(const std::map<JobId, IdSet>& members) const;
  void add(HostId source, wire::FenceUp part);
  void advance(const Id& id);
  void pass_on(wire::FenceUp whole);
  [[nodiscard]] std::vector<HostId> sources(const IdSet& hosts) const;
  [[nodiscard]] bool covers(const IdSet& hosts) const;
  void release(wire::FenceDown down);
  void forget_if_idle(const Id& id);

  Messenger& messenger_;
  std::map<Id, Series> series_;
  std::map<JobId, IdSet> failed_;  // The ranks that jobs have lost and go on without.
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
