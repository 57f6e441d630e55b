#pragma once

#include <functional>
#include <map>
#include <utility>

#include "base/id_set.hpp"
#include "wire/frame.hpp"

namespace muster::core {

// A way to a neighbouring process. Frames stay in order. send() neither blocks nor calls back.
class Link {
 public:
  virtual ~Link() = default;
  virtual void send(wire::Frame frame) = 0;
};

// Moves frames along the tree, and sees to it that every request that passes gets an answer.
class Router {
 public:
  // A child agent, with the hosts that are reached through it.
  struct Branch {
    Link* link = nullptr;
    IdSet hosts;
  };
  // Takes a frame for this process; `now` is false if the sender is still on the stack.
  using Arrival = std::function<void(wire::Frame, bool now)>;

  Router(Name self, Arrival arrival) : self_(self), arrival_(std::move(arrival)) {}

  [[nodiscard]] Name self() const { return self_; }

  // Whatever has no other route goes to the parent.
  void attach_parent(Link& link, Name peer);
  void attach_child(Link& link, HostId host, IdSet hosts);
  // A helper, a client or a rank. A client doesn't know its name: its frames are given it here.
  void attach_peer(Link& link, Name peer);
  // The link is gone. Requests that went over it fail.
  void detach(Link& link);
  // These hosts are no longer reached through any child.
  void forget_hosts(const IdSet& hosts);

  [[nodiscard]] const std::map<HostId, Branch>& branches() const { return branches_; }
  [[nodiscard]] Name parent() const { return parent_name_; }

  // A frame that this process made.
  void send(wire::Frame frame) { route(std::move(frame), nullptr); }
  // A frame that came over a link.
  void receive(Link& link, wire::Frame frame);

 private:
  struct InFlight {
    Link* link = nullptr;
    Name to;
  };

  void route(wire::Frame frame, const Link* source);
  [[nodiscard]] Link* link_toward(Name to) const;
  void refuse(Name asker, std::uint64_t id, Name to);

  Name self_;
  Arrival arrival_;
  Link* parent_ = nullptr;
  Name parent_name_;
  std::map<Name, Link*> neighbours_;
  std::map<const Link*, Name> names_;
  std::map<HostId, Branch> branches_;
  std::map<std::pair<Name, std::uint64_t>, InFlight> in_flight_;  // By asker and id.
};

}  // namespace muster::core
