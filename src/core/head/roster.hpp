#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "plan/place.hpp"
#include "wire/client.hpp"
#include "wire/hosts.hpp"

namespace muster::core {

// Whether `name` plainly means the host that calls itself `own`. Nothing is resolved.
bool names_own_host(const std::string& name, const std::string& own);

// The pool's hosts: which are up, and what the running jobs hold on them.
class Roster {
 public:
  struct Events {
    std::function<void(const wire::HostsLost&)> lost;
    std::function<void()> settled;  // No host is still starting.
  };

  Roster(Messenger& messenger, std::string own_name, plan::Topology own_topology, Events events);

  // The pool's first hosts. None stands for the head's own.
  void open(const std::vector<plan::HostEntry>& entries);
  // Starts those of the hosts that are new.
  void add(const std::vector<plan::HostEntry>& entries);
  // Makes all the names of the head's own host the same one.
  void unify_names(std::vector<plan::App>& apps) const;

  [[nodiscard]] bool settled() const { return starting_ == 0; }
  [[nodiscard]] bool full() const;  // There are hosts, and none has a free slot.
  [[nodiscard]] std::span<const plan::Host> up() const { return hosts_; }
  [[nodiscard]] IdSet all() const { return IdSet::span(0, records_.size()); }
  [[nodiscard]] const std::string& name(HostId host) const { return records_.at(host).name; }
  // "host a: <cause>" for the first host that was lost, or "".
  [[nodiscard]] const std::string& first_loss() const { return first_loss_; }
  [[nodiscard]] wire::AwaitingHosts awaited() const;
  [[nodiscard]] std::vector<wire::PoolStatus::Host> status() const;

  void take_seats(const plan::Plan& plan) { mark_seats(plan, true); }
  void free_seats(const plan::Plan& plan) { mark_seats(plan, false); }

 private:
  static constexpr std::size_t nowhere = -1;

  struct Record {
    std::string name;
    std::size_t place = nowhere;  // In `hosts_`.
    bool starting = false;
    std::string loss;
  };
  struct ByValue {
    bool operator()(const auto& one, const auto& other) const { return *one < *other; }
  };

  void came_up(HostId host, plan::Topology topology);
  void lose(const wire::HostsLost& lost);
  void add_own(const plan::HostEntry& entry);
  void mark_seats(const plan::Plan& plan, bool taken);

  Messenger& messenger_;
  std::string own_name_;
  std::shared_ptr<const plan::Topology> own_topology_;
  Events events_;
  std::vector<Record> records_;    // By id.
  std::vector<plan::Host> hosts_;  // Those not lost, in the order named.
  std::unordered_map<std::string, HostId> ids_;
  std::set<std::shared_ptr<const plan::Topology>, ByValue> topologies_;
  std::size_t starting_ = 0;
  std::string first_loss_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
