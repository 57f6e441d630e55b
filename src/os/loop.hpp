#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "base/scheduler.hpp"
#include "os/fd.hpp"

struct event_base;

namespace muster::os {

// A process's one event loop. All callbacks run on the thread that calls run().
class Loop final : public Scheduler {
 public:
  enum class Watches : bool {
    sockets,  // And pipes and terminals; any number of them.
    files,    // Any descriptor at all, but only a few.
  };

  // Lets other threads post to the loop, and does nothing once the loop is gone.
  using Poster = std::function<void(std::function<void()>)>;

  explicit Loop(Watches watches = Watches::sockets);
  ~Loop() override;

  [[nodiscard]] Duration now() const override;
  [[nodiscard]] Handle after(Duration delay, std::function<void()> task) override;
  void post(std::function<void()> task) override;
  Poster poster();

  // These call back for as long as the condition holds. Drop the handle before closing `fd`.
  [[nodiscard]] Handle when_readable(int fd, std::function<void()> task);
  [[nodiscard]] Handle when_writable(int fd, std::function<void()> task);
  // Blocks the signals for good, and reports each that comes.
  [[nodiscard]] Handle on_signals(const std::vector<int>& signals, std::function<void(int)> task);
  // The same, and whether the kernel sent it, as it does for a terminal's keys.
  [[nodiscard]] Handle on_signals_from(const std::vector<int>& signals,
                                       std::function<void(int, bool kernel)> task);

  // Until stop(). What a callback throws comes out here.
  void run();
  // Handles what is ready, after waiting for something to be.
  void run_once();
  void stop() { stopped_ = true; }

 private:
  class Event;
  struct Inbox;

  void run_posted();

  std::unique_ptr<event_base, void (*)(event_base*)> base_;
  std::deque<std::function<void()>> posted_;
  std::shared_ptr<Inbox> inbox_;
  Handle inbox_watch_;
  std::exception_ptr thrown_;
  bool stopped_ = false;
};

}  // namespace muster::os
