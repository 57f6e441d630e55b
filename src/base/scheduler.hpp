#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace muster {

using Duration = std::chrono::microseconds;

// Something that goes on until its handle is destroyed: a timer, a watch, a subscription.
// A callback may destroy its own handle.
struct Activity {
  Activity() = default;
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  virtual ~Activity() = default;
};
using Handle = std::unique_ptr<Activity>;

// Time, as the engines see it. The event loop is one; the simulator is another.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Since some fixed moment; never goes back.
  [[nodiscard]] virtual Duration now() const = 0;
  [[nodiscard]] virtual Handle after(Duration delay, std::function<void()> task) = 0;
  // Runs the task once the current one has returned, in the order posted.
  virtual void post(std::function<void()> task) = 0;
};

}  // namespace muster
