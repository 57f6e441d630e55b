#include "sim/clock.hpp"

#include <utility>

namespace muster::sim {
namespace {

struct Timer : Activity {
  std::shared_ptr<std::function<void()>> task;
};

}  // namespace

void Clock::at(Duration time, std::function<void()> task) {
  queue_.push({time, ++events_, std::move(task)});
}

bool Clock::run(Duration limit) {
  while (!queue_.empty() && queue_.top().time <= limit) {
    now_ = std::max(now_, queue_.top().time);
    const auto task = std::move(queue_.top().task);
    queue_.pop();
    task();
  }
  return queue_.empty();
}

Loop::Loop(Clock& clock, bool is_head)
    : clock_(clock), state_(std::make_shared<State>(State{is_head})) {}

bool& Loop::in_head() {
  static bool flag = false;
  return flag;
}

Handle Loop::after(Duration delay, std::function<void()> task) {
  auto timer = std::make_unique<Timer>();
  timer->task = std::make_shared<std::function<void()>>(std::move(task));
  at(now() + delay, [wanted = std::weak_ptr(timer->task)] {
    if (const auto due = wanted.lock()) (*due)();
  });
  return timer;
}

void Loop::at(Duration time, std::function<void()> task) {
  clock_.at(time, [process = std::weak_ptr(state_), task = std::move(task)]() mutable {
    run(process, std::move(task));
  });
}

void Loop::run(const std::weak_ptr<State>& process, std::function<void()> task) {
  const auto state = process.lock();
  if (!state) return;
  if (state->stops > 0) return state->overdue.push_back(std::move(task));
  in_head() = state->is_head;
  task();
  in_head() = false;
}

void Loop::stop_for(Duration length) {
  ++state_->stops;
  clock_.at(now() + length, [process = std::weak_ptr(state_)] {
    auto state = process.lock();
    if (!state || --state->stops > 0) return;
    auto overdue = std::exchange(state->overdue, {});
    state.reset();
    for (auto& task : overdue) run(process, std::move(task));
  });
}

}  // namespace muster::sim
