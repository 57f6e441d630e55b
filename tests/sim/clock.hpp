#pragma once

#include <functional>
#include <memory>
#include <queue>
#include <random>
#include <vector>

#include "base/scheduler.hpp"

namespace muster::sim {

// Simulated time and chance. The same seed gives the same run.
class Clock {
 public:
  explicit Clock(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] Duration now() const { return now_; }
  // Tasks for one moment run in the order given.
  void at(Duration time, std::function<void()> task);
  // Until nothing is left to do, which is true, or until the time is up.
  bool run(Duration limit);

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  Duration up_to(Duration most) { return Duration(below(most.count() + 1)); }

 private:
  struct Event {
    Duration time;
    std::uint64_t number;
    mutable std::function<void()> task;
    bool operator<(const Event& other) const {
      return std::tie(time, number) > std::tie(other.time, other.number);
    }
  };

  std::mt19937_64 random_;
  Duration now_{};
  std::uint64_t events_ = 0;
  std::priority_queue<Event> queue_;
};

// One simulated process's event loop. What is due after its end never runs.
class Loop final : public Scheduler {
 public:
  Loop(Clock& clock, bool is_head);

  [[nodiscard]] Duration now() const override { return clock_.now(); }
  [[nodiscard]] Handle after(Duration delay, std::function<void()> task) override;
  void post(std::function<void()> task) override { at(now(), std::move(task)); }
  void at(Duration time, std::function<void()> task);
  // As SIGSTOP and, later, SIGCONT.
  void stop_for(Duration length);

  // Whether the head is running just now, for whoever counts its memory.
  static bool& in_head();

 private:
  struct State {
    bool is_head = false;
    int stops = 0;
    std::vector<std::function<void()>> overdue;
  };

  static void run(const std::weak_ptr<State>& process, std::function<void()> task);

  Clock& clock_;
  std::shared_ptr<State> state_;
};

}  // namespace muster::sim
