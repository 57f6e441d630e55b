#include "sim/ranks.hpp"

#include <csignal>

#include "wire/messaging.hpp"

namespace muster::sim {

std::string line_of(const Scenario& scenario, Rank rank, std::uint32_t number) {
  std::string line = std::to_string(rank) + " " + std::to_string(number) + " ";
  line.resize(scenario.line_length, 'x');
  return line + "\n";
}

// A host's ranks go through their steps together.
class Machine::Ranks final : public core::Ranks {
 public:
  Ranks(Machine& machine, const wire::Launch& launch, core::Crew& crew)
      : machine_(machine),
        world_(machine.world_),
        messenger_(machine.messenger_),
        crew_(crew),
        job_(launch.job),
        hosts_(launch.plan.hosts()),
        everyone_(IdSet::span(0, launch.plan.size())),
        reading_(crew.ranks().front() == 0),
        running_(IdSet::span(0, crew.ranks().size())) {
    later([this] {
      for (const auto local : running_)
        crew_.started(local, static_cast<std::int32_t>(100 + local));
      ping();
      advance();
    });
  }

  [[nodiscard]] IdSet dying() const override { return {}; }
  void signal(int signal, bool ending) override {
    // Some ranks ignore all that they can.
    if (!ending || (signal != SIGKILL && world_.clock.below(8) == 0)) return;
    later([this, signal] { end_all({.signal = signal}); });
  }
  void resume_output() override {
    if (std::exchange(blocked_, false)) later([this] { advance(); });
  }
  void feed(Bytes input) override {
    later([this, size = input.size()] {
      world_.story.input_read += size;
      crew_.input_taken(world_.story.input_read, false);
      if (size == 0 && std::exchange(reading_, false) && awaits_input_) end_all({});
    });
  }
  void peers_failed(const wire::RanksFailed& /*failed*/) override {}
  void retire(bool /*clean*/, std::function<void()> gone) override { later(std::move(gone)); }

 private:
  void later(std::function<void()> task) {
    due_ = std::max(due_ + 1us, world_.clock.now() + world_.delay());
    dynamic_cast<Loop&>(messenger_.scheduler()).at(due_, lifetime_.guard(std::move(task)));
  }

  template <class Request>
  void ask(Name to, const Request& request, auto answered) {
    ++machine_.unanswered_;
    messenger_.request(
        to, request,
        [&machine = machine_, heard = lifetime_.guard(answered)](const auto& result) mutable {
          --machine.unanswered_;
          heard(result);
        });
  }

  void ping() {
    const auto other = static_cast<HostId>(world_.clock.below(world_.scenario.hosts + 1));
    ask(Name::agent(other), wire::Ping{}, [](const auto& /*answer*/) {});
  }

  void advance() {
    const Scenario& scenario = world_.scenario;
    if (running_.empty()) return;
    if (written_ == scenario.lines && !std::exchange(joined_, true)) return join();
    if (written_ == 2 * scenario.lines) {
      awaits_input_ = true;
      if (!reading_) end_all({});
      return;
    }
    blocked_ = !crew_.output().has_credit();
    if (blocked_) return;
    for (const auto local : running_) {
      // In two pieces, as a pipe may give it.
      const Rank rank = crew_.ranks()[local];
      const std::string line = line_of(scenario, rank, written_);
      const std::size_t half = world_.clock.below(line.size());
      crew_.output().take(rank, wire::Stream::out, line.substr(0, half));
      crew_.output().take(rank, wire::Stream::out, line.substr(half));
    }
    ++written_;
    later([this] { advance(); });
  }

  void join() {
    for (const auto local : running_) {
      if (crew_.ranks()[local] != world_.scenario.failing_rank) continue;
      running_.erase(local);
      crew_.ended(local, {.code = 7});
      if (running_.empty()) crew_.done();
      return;
    }
    const Bytes data = world_.scenario.exchanges_data ? "data" : "";
    ask(messenger_.self(), wire::Fence{"all", {job_}, hosts_, data, {{job_, everyone_}}},
        [this, whole = data.size() * hosts_.size()](const Result<wire::Fence::Reply>& gathered) {
          if (gathered && gathered->data.size() != whole) ++world_.story.short_gathers;
          later([this] { advance(); });
        });
  }

  void end_all(const wire::RankEnd& end) {
    if (running_.empty()) return;
    for (const auto local : std::exchange(running_, {})) crew_.ended(local, end);
    crew_.done();
  }

  Machine& machine_;
  World& world_;
  core::Messenger& messenger_;
  core::Crew& crew_;
  JobId job_;
  IdSet hosts_;
  IdSet everyone_;
  bool reading_;
  IdSet running_;
  std::uint32_t written_ = 0;
  bool joined_ = false;
  bool blocked_ = false;
  bool awaits_input_ = false;
  Duration due_{};
  Lifetime lifetime_;
};

std::unique_ptr<core::Ranks> Machine::start(wire::Launch launch, core::Crew& crew) {
  return std::make_unique<Ranks>(*this, launch, crew);
}

}  // namespace muster::sim
