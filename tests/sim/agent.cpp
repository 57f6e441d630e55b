#include "sim/agent.hpp"

#include <algorithm>

namespace muster::sim {
namespace {

const wire::StartSpec& defaults() {
  static const wire::StartSpec spec;
  return spec;
}

}  // namespace

plan::Topology host_topology(const Scenario& scenario) {
  return {.cpus = IdSet::span(0, scenario.ranks_per_host)};
}

Agent::Agent(World& world, HostId host)
    : world_(world),
      host_(host),
      loop_(world.clock, host == 0),
      messenger_(loop_, Name::agent(host)),
      fences_(messenger_),
      machine_(world, messenger_),
      crews_(messenger_, fences_, machine_),
      heartbeat_(loop_, defaults().silence_timeout),
      tree_(messenger_, *this,
            {world.scenario.fanout, defaults().start_timeout, 8s, defaults().silence_timeout}) {}

CableEnd& Agent::become_head(core::Head::Setup setup) {
  head_ = std::make_unique<core::Head>(messenger_, std::move(setup));
  const CableEnd::Quality local{[] { return Duration{}; }, [] { return false; }};
  uplink_ = std::make_unique<CableEnd>(loop_, messenger_.router(), local, [this] {
    head_->client_left(Name::client(1));
    quit();
  });
  messenger_.router().attach_peer(*uplink_, Name::client(1));
  return *uplink_;
}

CableEnd& Agent::attach_to(HostId parent) {
  uplink_ = std::make_unique<CableEnd>(loop_, messenger_.router(), world_.cable(host_, parent),
                                       [this] { quit(); });
  messenger_.router().attach_parent(*uplink_, Name::agent(parent));
  watch_ = heartbeat_.watch({Name::agent(parent), uplink_.get(),
                             [this] { return uplink_->frames_received(); },
                             [this](const std::string& /*cause*/) { quit(); }});
  loop_.post(
      [this] { messenger_.send(Name::head(), wire::HostUp{host_topology(world_.scenario)}); });
  return *uplink_;
}

void Agent::start(const std::vector<Target>& targets) {
  if (quitting_) return;
  for (const auto& [host, entry] : targets) {
    const bool swallowed = world_.cut_off.contains(host) || world_.cut_off.contains(host_);
    const Duration timeout = host_ == 0 ? 7s : 2s;
    children_[host].login =
        loop_.after(swallowed ? timeout : world_.delay(), [this, host = host] { log_in(host); });
  }
  world_.story.most_children = std::max(world_.story.most_children, children_.size());
}

void Agent::log_in(HostId host) {
  const Scenario& scenario = world_.scenario;
  if (loop_.now() < scenario.names_known) {
    return tree_.failed(host, "unknown name", core::Tree::Retry::yes);
  }
  if (scenario.unreachable.contains(host) || world_.cut_off.contains(host) ||
      world_.cut_off.contains(host_) || (scenario.only_head_logs_in && host_ != 0)) {
    return tree_.failed(host, "no route");
  }
  const bool in_head = std::exchange(Loop::in_head(), false);
  Agent& agent = *world_.agents.emplace(host, std::make_unique<Agent>(world_, host))->second;
  CableEnd& far_end = agent.attach_to(host_);
  Loop::in_head() = in_head;

  Child& child = children_.at(host);
  child.cable = std::make_unique<CableEnd>(
      loop_, messenger_.router(), world_.cable(host_, host), [this, host, &child] {
        child.verdict = loop_.after(world_.clock.up_to(250ms),
                                    [this, host] { tree_.failed(host, "its agent died"); });
      });
  CableEnd::join(*child.cable, far_end);
  tree_.joined(host, *child.cable, [&child] { return child.cable->frames_received(); });
}

void Agent::quit() {
  if (std::exchange(quitting_, true)) return;
  watch_.reset();
  uplink_.reset();
  crews_.abandon_all([this] {
    loop_.post([this] {
      tree_.dismiss_all();
      children_.clear();
      loop_.at(loop_.now() + 1ms, [this] {
        world_.story.unanswered += machine_.unanswered();
        crash();
      });
    });
  });
}

void Agent::crash() {
  // Its last acts reach nobody.
  watch_.reset();
  tree_.dismiss_all();
  for (auto& [host, child] : children_) {
    if (child.cable) child.cable->close();
  }
  if (uplink_) uplink_->close();
  const auto [first, last] = world_.agents.equal_range(host_);
  world_.agents.erase(
      std::find_if(first, last, [this](const auto& entry) { return entry.second.get() == this; }));
}

}  // namespace muster::sim
