#pragma once

#include <map>
#include <memory>

#include "base/scheduler.hpp"

namespace muster::test {

// Time that passes only when a test says so.
class ManualClock final : public Scheduler {
 public:
  [[nodiscard]] Duration now() const override { return now_; }

  [[nodiscard]] Handle after(Duration delay, std::function<void()> task) override {
    auto timer = std::make_unique<Timer>();
    tasks_.emplace(now_ + delay, [alive = std::weak_ptr(timer->alive), task = std::move(task)] {
      if (!alive.expired()) task();
    });
    return timer;
  }

  void post(std::function<void()> task) override { tasks_.emplace(now_, std::move(task)); }

  // Runs all that is due within that time.
  void advance(Duration span = {}) {
    const Duration end = now_ + span;
    while (!tasks_.empty() && tasks_.begin()->first <= end) {
      const auto next = tasks_.extract(tasks_.begin());
      now_ = next.key();
      next.mapped()();
    }
    now_ = end;
  }

 private:
  struct Timer : Activity {
    std::shared_ptr<char> alive = std::make_shared<char>();
  };

  Duration now_{};
  std::multimap<Duration, std::function<void()>> tasks_;
};

}  // namespace muster::test
