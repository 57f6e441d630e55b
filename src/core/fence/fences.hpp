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

  // Fails this host's fences that involve the job. What it put in stays, so that a host which hears
  // of the failure first and enters later is not left waiting.
  void abandon(JobId job);
  void forget(JobId job);

 private:
  using Id = std::pair<std::string, IdSet>;  // Key and jobs.

  struct Series {
    // What has come in and not yet gone on, from each source, oldest first.
    std::map<HostId, std::deque<wire::Fence>> parts;
    std::deque<Responder<wire::Fence>> askers;
  };

  void add(HostId source, wire::Fence fence);
  void pass_on(wire::Fence whole);
  [[nodiscard]] std::vector<HostId> sources(const IdSet& hosts) const;
  [[nodiscard]] bool covers(const IdSet& hosts) const;
  void release(wire::FenceDown down);
  void forget_if_idle(const Id& id);

  Messenger& messenger_;
  std::map<Id, Series> series_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
