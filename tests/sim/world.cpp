#include "sim/world.hpp"

#include <csignal>

#include "sim/agent.hpp"

namespace muster::sim {
namespace {

// A reader that takes its time.
class Screen final : public core::Console {
 public:
  Screen(World& world, Loop& loop) : world_(world), loop_(loop) {}

  void write(const Destination& /*destination*/, Bytes bytes, Written written) override {
    world_.story.output += bytes;
    due_ = std::max(due_, loop_.now() + world_.delay());
    loop_.at(due_, lifetime_.guard([written = std::move(written)] { written(nullptr); }));
  }
  std::string timestamp() override { return {}; }

 private:
  World& world_;
  Loop& loop_;
  Duration due_{};
  Lifetime lifetime_;
};

// The front: submits the job, feeds its stdin, and leaves when it has the outcome.
class Caller {
 public:
  Caller(World& world, CableEnd& head)
      : world_(world),
        loop_(world.clock, false),
        messenger_(loop_, Name::client(0)),
        unread_(world.scenario.input),
        feeder_(messenger_.on<wire::WantInput>(
            [this](Name, const wire::WantInput& want) { feed(want.bytes); })) {
    const CableEnd::Quality local{[] { return Duration{}; }, [] { return false; }};
    CableEnd::join(head, cable_.emplace(loop_, messenger_.router(), local, [] {}));
    messenger_.router().attach_parent(*cable_, Name::head());
    wire::Submit submit;
    submit.spec.apps.push_back({.argv = {"app"}, .directory = "/"});
    submit.spec.tolerance = world.scenario.tolerance;
    messenger_.request(Name::head(), submit, [this](const Result<wire::Outcome>& outcome) {
      if (outcome) world_.story.outcome = *outcome;
      world_.story.ended = loop_.now();
      hang_up();
    });
  }

  void interrupt() { messenger_.send(Name::head(), wire::ClientSignal{0, SIGINT}); }
  void hang_up() {
    loop_.post([this] { cable_.reset(); });
  }

 private:
  void feed(std::size_t wanted) {
    if (ended_) return;
    const std::size_t size = std::min(wanted, unread_);
    unread_ -= size;
    if (size > 0) messenger_.send(Name::head(), wire::ClientInput{0, Bytes(size, 'i')});
    ended_ = unread_ == 0;
    if (ended_) messenger_.send(Name::head(), wire::ClientInput{});
  }

  World& world_;
  Loop loop_;
  core::Messenger messenger_;
  std::optional<CableEnd> cable_;
  std::size_t unread_;
  bool ended_ = false;
  Handle feeder_;
};

core::Head::Setup head_setup(World& world, Loop& loop) {
  core::Head::Setup setup{
      .pool_name = "sim",
      .own_name = "login",
      .own_topology = host_topology(world.scenario),
      .open_console = [&](auto&&...) { return std::make_unique<Screen>(world, loop); }};
  for (HostId host = 1; host <= world.scenario.hosts; ++host) {
    setup.hosts.push_back(
        {.name = "node" + std::to_string(host), .slots = world.scenario.ranks_per_host});
  }
  return setup;
}

void befall(World& world, Caller& caller, const Mishap& mishap) {
  using Kind = Mishap::Kind;
  if (mishap.kind == Kind::signal) caller.interrupt();
  if (mishap.kind == Kind::hang_up) caller.hang_up();
  if (mishap.kind == Kind::cut) world.cut_off.insert(mishap.host);
  while (mishap.kind == Kind::crash && world.agents.contains(mishap.host)) {
    world.agents.find(mishap.host)->second->crash();
  }
  for (const auto& [host, agent] : world.agents) {
    if (mishap.kind == Kind::freeze || (mishap.kind == Kind::stop && host == mishap.host)) {
      agent->loop().stop_for(mishap.length);
    }
  }
}

}  // namespace

Story play(const Scenario& scenario) {
  World world{scenario, Clock(scenario.seed)};
  Loop::in_head() = true;
  Agent& head = *world.agents.emplace(0, std::make_unique<Agent>(world, 0))->second;
  CableEnd& door = head.become_head(head_setup(world, head.loop()));
  Loop::in_head() = false;
  Caller caller(world, door);
  for (const Mishap& mishap : scenario.mishaps) {
    world.clock.at(mishap.time, [&] { befall(world, caller, mishap); });
  }
  world.story.at_rest = world.clock.run(20min);
  world.story.agents_left = world.agents.size();
  while (!world.agents.empty()) world.agents.begin()->second->crash();
  return std::move(world.story);
}

}  // namespace muster::sim
