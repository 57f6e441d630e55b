#include "core/tree/tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/text.hpp"

namespace muster::core {
namespace {

IdSet hosts_of(const wire::Grow& branch) { return IdSet::span(branch.first, branch.hosts.size()); }

wire::Grow without_first(wire::Grow branch) {
  branch.hosts.erase(branch.hosts.begin());
  ++branch.first;
  return branch;
}

}  // namespace

Tree::Tree(Messenger& messenger, Starter& starter, Settings settings)
    : messenger_(messenger),
      starter_(starter),
      settings_(settings),
      heartbeat_(messenger.scheduler(), settings.silence_timeout) {
  // An inner agent gives up early, as the head will try again.
  if (!is_head()) settings_.start_timeout /= 4;
  handlers_.push_back(messenger.on<wire::Grow>([this](Name, wire::Grow message) {
    starter_.expect(message);
    grow(std::move(message), settings_.fanout);
  }));
  handlers_.push_back(messenger.on<wire::BranchLost>([this](Name from, wire::BranchLost message) {
    forget(from, message.lost.hosts);
    if (is_head()) starter_.drop(message.lost.host);
    report(std::move(message.lost));
  }));
  handlers_.push_back(messenger.on<wire::HandBack>([this](Name from, wire::HandBack message) {
    forget(from, hosts_of(message.branch));
    hand_back(std::move(message.branch));
  }));
}

// Branches are runs of neighbouring ids, so every route is one range.
void Tree::grow(wire::Grow grow, std::uint32_t fanout) {
  const auto count = std::ssize(grow.hosts);
  const auto branches = fanout == 0 ? count : std::min<std::ptrdiff_t>(count, fanout);
  const auto entries = std::make_move_iterator(grow.hosts.begin());
  std::vector<Starter::Target> targets;
  for (std::ptrdiff_t branch = 0; branch < branches; ++branch) {
    const auto begin = count * branch / branches;
    const auto end = count * (branch + 1) / branches;
    targets.push_back(
        add_child({static_cast<HostId>(grow.first + begin), {entries + begin, entries + end}}));
  }
  if (!targets.empty()) starter_.start(targets);
}

Starter::Target Tree::add_child(wire::Grow branch) {
  const HostId host = branch.first;
  Child& child = children_[host];
  child.hosts = hosts_of(branch);
  child.branch = std::move(branch);
  child.first_try = messenger_.scheduler().now();
  if (settings_.start_timeout > Duration::zero()) {
    child.deadline = messenger_.scheduler().after(settings_.start_timeout, [this, host] {
      failed(host, fmt::format("its agent did not start within {}",
                               format_seconds(settings_.start_timeout)));
    });
  }
  return {host, child.branch.hosts.front()};
}

void Tree::joined(HostId host, Link& link, std::function<std::uint64_t()> bytes_received) {
  Child& child = children_.at(host);
  child.deadline.reset();
  messenger_.router().attach_child(link, host, child.hosts);
  child.watch = heartbeat_.watch({Name::agent(host), &link, std::move(bytes_received),
                                  [this, host](const std::string& why) { failed(host, why); }});
  const wire::Grow below = without_first(std::exchange(child.branch, {}));
  if (!below.hosts.empty()) messenger_.send(Name::agent(host), below);
}

void Tree::failed(HostId host, const std::string& cause, Retry retry) {
  const auto found = children_.find(host);
  if (found == children_.end()) return;
  Child& child = found->second;
  wire::HostsLost lost{host, child.hosts, cause};
  child.watch.reset();
  starter_.drop(host);

  const bool had_joined = child.branch.hosts.empty();
  const Duration age = messenger_.scheduler().now() - child.first_try;
  if (!had_joined && is_head() && retry == Retry::yes && age < settings_.retry_for) {
    return try_again(host, child);
  }
  wire::Grow branch = std::move(child.branch);
  children_.erase(found);
  if (had_joined) {
    report(std::move(lost));
  } else if (is_head()) {
    lost.hosts = {host};
    report(std::move(lost));
    grow(without_first(std::move(branch)), settings_.fanout);
  } else {
    hand_back(std::move(branch));
  }
}

void Tree::try_again(HostId host, Child& child) {
  using namespace std::chrono_literals;
  const Duration age = messenger_.scheduler().now() - child.first_try;
  child.pause = messenger_.scheduler().after(
      std::clamp<Duration>(age / 4, 100ms, 1s),
      [this, host, entry = child.branch.hosts.front()] { starter_.start({{host, entry}}); });
}

void Tree::forget(Name child, const IdSet& hosts) {
  if (const auto found = children_.find(child.rank); found != children_.end()) {
    found->second.hosts.erase(hosts);
  }
  messenger_.router().forget_hosts(hosts);
}

void Tree::report(wire::HostsLost lost) {
  if (is_head()) {
    messenger_.send(Name::head(), lost);
  } else {
    messenger_.send(messenger_.router().parent(), wire::BranchLost{std::move(lost)});
  }
}

void Tree::hand_back(wire::Grow branch) {
  if (is_head()) {
    grow(std::move(branch), 1);
  } else {
    messenger_.send(messenger_.router().parent(), wire::HandBack{std::move(branch)});
  }
}

}  // namespace muster::core
