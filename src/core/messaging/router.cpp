#include "core/messaging/router.hpp"

#include <vector>

#include "base/result.hpp"
#include "wire/codec.hpp"

namespace muster::core {

using wire::Frame;

void Router::attach_parent(Link& link, Name peer) {
  parent_ = &link;
  parent_name_ = peer;
  attach_peer(link, peer);
}

void Router::attach_child(Link& link, HostId host, IdSet hosts) {
  branches_[host] = {&link, std::move(hosts)};
  attach_peer(link, Name::agent(host));
}

void Router::attach_peer(Link& link, Name peer) {
  neighbours_[peer] = &link;
  names_[&link] = peer;
}

void Router::detach(Link& link) {
  const auto entry = names_.extract(&link);
  if (!entry) return;
  const Name peer = entry.mapped();
  if (const auto found = neighbours_.find(peer);
      found != neighbours_.end() && found->second == &link) {
    neighbours_.erase(found);
    if (peer.job == Name::agents) branches_.erase(peer.rank);
  }
  if (parent_ == &link) parent_ = nullptr;

  std::vector<decltype(in_flight_)::value_type> stranded;
  for (const auto& request : in_flight_) {
    if (request.second.link == &link) stranded.push_back(request);
  }
  for (const auto& [key, request] : stranded) refuse(key.first, key.second, request.to);
}

void Router::forget_hosts(const IdSet& hosts) {
  for (auto& [host, branch] : branches_) branch.hosts.erase(hosts);
}

void Router::receive(Link& link, Frame frame) {
  const auto peer = names_.find(&link);
  if (peer == names_.end()) return;
  if (peer->second.job == Name::clients) frame.from = peer->second;
  if (self_.job == Name::clients) frame.to = self_;
  route(std::move(frame), &link);
}

void Router::route(Frame frame, const Link* source) {
  if (frame.kind == Frame::Kind::reply || frame.kind == Frame::Kind::failure) {
    in_flight_.erase({frame.to, frame.id});
  }
  if (frame.to == self_) {
    arrival_(std::move(frame), source != nullptr);
    return;
  }
  Link* const link = link_toward(frame.to);
  const bool dead_end = link == nullptr || link == source;
  if (frame.kind == Frame::Kind::request) {
    if (dead_end) {
      refuse(frame.from, frame.id, frame.to);
    } else {
      in_flight_[{frame.from, frame.id}] = {link, frame.to};
    }
  }
  if (!dead_end) link->send(std::move(frame));
}

Link* Router::link_toward(Name to) const {
  if (const auto found = neighbours_.find(to); found != neighbours_.end()) return found->second;
  if (self_.job == Name::agents && to.names_host()) {
    if (to.rank == self_.rank) return nullptr;
    for (const auto& [host, branch] : branches_) {
      if (branch.hosts.contains(to.rank)) return branch.link;
    }
  }
  return parent_;
}

void Router::refuse(Name asker, std::uint64_t id, Name to) {
  send({.from = to,
        .to = asker,
        .kind = Frame::Kind::failure,
        .id = id,
        .payload = wire::encode(Failure{Failure::Kind::unreachable, "the peer is gone"})});
}

}  // namespace muster::core
