#pragma once

#include "core/crew/crews.hpp"
#include "core/head/head.hpp"
#include "core/tree/tree.hpp"
#include "sim/ranks.hpp"

namespace muster::sim {

// The engines of one agent, put together as the real one does, on a simulated loop and cables.
class Agent final : core::Starter {
 public:
  Agent(World& world, HostId host);

  Loop& loop() { return loop_; }
  // Makes it the head, and gives the caller's end of the link to it.
  CableEnd& become_head(core::Head::Setup setup);
  void crash();

 private:
  struct Child {
    Handle login;
    std::unique_ptr<CableEnd> cable;
    Handle verdict;
  };

  void start(const std::vector<Target>& targets) override;
  void drop(HostId host) override { children_.erase(host); }
  void log_in(HostId host);
  CableEnd& attach_to(HostId parent);
  void quit();

  World& world_;
  HostId host_;
  Loop loop_;
  core::Messenger messenger_;
  core::Fences fences_;
  Machine machine_;
  core::Crews crews_;
  core::Heartbeat heartbeat_;
  std::unique_ptr<CableEnd> uplink_;  // The head's leads to its caller.
  Handle watch_;
  std::map<HostId, Child> children_;
  core::Tree tree_;
  std::unique_ptr<core::Head> head_;
  bool quitting_ = false;
};

plan::Topology host_topology(const Scenario& scenario);

}  // namespace muster::sim
