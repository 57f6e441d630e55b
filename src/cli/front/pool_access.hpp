#pragma once

#include <optional>
#include <string>

#include "agent/guard.hpp"
#include "cli/front/head_link.hpp"
#include "wire/client.hpp"

namespace muster::cli {

// The pool that a front gives its jobs to: a standing one, or one that lives as long as this.
// It may fork, so make it before any loop or thread.
class PoolAccess {
 public:
  explicit PoolAccess(const std::string& name);
  // `shared` and `own_detail` are as in agent::HeadSetup.
  PoolAccess(wire::PoolSpec pool, bool shared, plan::Detail own_detail);

  os::Loop& loop() { return link_.value().loop(); }
  HeadLink& link() { return link_.value(); }
  // Drops the link. If the pool is our own, waits until nothing of it is left.
  void close();
  // Closes, and says why the head did not answer.
  Error loss(const Failure& failure);

 private:
  void connect(os::Fd socket);

  std::string name_;
  std::optional<agent::Guard> guard_;
  std::optional<os::Loop> loop_;
  std::optional<HeadLink> link_;
  Handle progress_;
};

// Names the hosts that a slow start waits for, on stderr if that is a terminal.
[[nodiscard]] Handle show_awaited_hosts(HeadLink& link);

// "host a: <cause>" for the first host that the pool has lost, if any.
std::optional<std::string> first_lost_host(const wire::PoolStatus& status);

}  // namespace muster::cli
