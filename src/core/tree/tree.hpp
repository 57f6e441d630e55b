#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "core/tree/heartbeat.hpp"
#include "wire/tree.hpp"

namespace muster::core {

// Gets agents running on other hosts. It answers through Tree::joined and Tree::failed, and never
// from inside a call that the tree makes.
class Starter {
 public:
  struct Target {
    HostId host = 0;
    plan::HostEntry entry;
  };

  virtual ~Starter() = default;
  // These hosts will be started by this agent or by those below it.
  virtual void expect(const wire::Grow& /*hosts*/) {}
  virtual void start(const std::vector<Target>& targets) = 0;
  // Gives up the host and its link at once. Nothing more is reported of it. The head also
  // calls this for hosts that were lost further down.
  virtual void drop(HostId host) = 0;
};

// One agent's children. Each is started with a share of the remaining hosts to start in turn. What
// an inner agent cannot start goes back to the head, whose failure alone is final.
class Tree {
 public:
  struct Settings {
    std::uint32_t fanout = 0;  // 0: no limit.
    Duration start_timeout{};  // 0: none.
    Duration retry_for{};      // How long a failure that may pass is tried again.
    Duration silence_timeout{};
  };
  enum class Retry : bool { no, yes };

  Tree(Messenger& messenger, Starter& starter, Settings settings);

  void joined(HostId host, Link& link, std::function<std::uint64_t()> bytes_received);
  // Before or after it joined. The cause follows "host a: ".
  void failed(HostId host, const std::string& cause, Retry retry = Retry::no);
  // For an agent that is about to exit: lets go of every child, and tells nobody.
  void dismiss_all() { children_.clear(); }

 private:
  struct Child {
    wire::Grow branch;  // Itself first. Emptied once it has joined.
    IdSet hosts;
    Duration first_try{};
    Handle deadline;
    Handle pause;
    Handle watch;
  };

  void grow(wire::Grow grow, std::uint32_t fanout);
  Starter::Target add_child(wire::Grow branch);
  void try_again(HostId host, Child& child);
  void forget(Name child, const IdSet& hosts);
  void report(wire::HostsLost lost);
  void hand_back(wire::Grow branch);
  [[nodiscard]] bool is_head() const { return messenger_.self() == Name::head(); }

  Messenger& messenger_;
  Starter& starter_;
  Settings settings_;
  Heartbeat heartbeat_;
  std::map<HostId, Child> children_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
