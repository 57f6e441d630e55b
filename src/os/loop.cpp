#include "os/loop.hpp"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "base/error.hpp"
#include "os/signals.hpp"

namespace muster::os {
namespace {

event_base* make_event_base(Loop::Watches watches) {
  const std::unique_ptr<event_config, void (*)(event_config*)> config(event_config_new(),
                                                                      event_config_free);
  event_config_set_flag(config.get(), EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                          EVENT_BASE_FLAG_NO_CACHE_TIME);
  if (watches == Loop::Watches::files) event_config_require_features(config.get(), EV_FEATURE_FDS);
  event_base* const base = event_base_new_with_config(config.get());
  if (base == nullptr) throw_errno("cannot make an event loop");
  return base;
}

}  // namespace

class Loop::Event final : public Activity {
 public:
  Event(Loop& loop, int fd, short what, const timeval* delay, std::function<void()> task)
      : loop_(loop),
        task_(std::make_shared<std::function<void()>>(std::move(task))),
        event_(event_new(loop.base_.get(), fd, what, fire, this), event_free) {
    check(event_add(event_.get(), delay), "cannot watch a descriptor");
  }

 private:
  static void fire(int /*fd*/, short /*what*/, void* self) {
    // The task may destroy its event, and an exception must not unwind through C.
    Loop& loop = static_cast<Event*>(self)->loop_;
    const auto task = static_cast<Event*>(self)->task_;
    try {
      (*task)();
    } catch (...) {
      loop.thrown_ = std::current_exception();
      event_base_loopbreak(loop.base_.get());
    }
  }

  Loop& loop_;
  std::shared_ptr<std::function<void()>> task_;
  std::unique_ptr<event, void (*)(event*)> event_;
};

struct Loop::Inbox {
  Fd bell{check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
  std::mutex mutex;
  std::vector<std::function<void()>> tasks;
};

Loop::Loop(Watches watches) : base_(make_event_base(watches), event_base_free) {}

Loop::~Loop() = default;

Duration Loop::now() const {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

Handle Loop::after(Duration delay, std::function<void()> task) {
  // libevent's clock moves in ticks of up to this length, and a limit must not run out early.
  constexpr std::chrono::milliseconds tick{10};
  const auto micros = std::max(delay >= tick ? delay + tick : delay, Duration{}).count();
  const timeval time{.tv_sec = micros / 1'000'000, .tv_usec = micros % 1'000'000};
  return std::make_unique<Event>(*this, -1, 0, &time, std::move(task));
}

void Loop::post(std::function<void()> task) { posted_.push_back(std::move(task)); }

Loop::Poster Loop::poster() {
  if (!inbox_) {
    inbox_ = std::make_shared<Inbox>();
    inbox_watch_ = when_readable(inbox_->bell.get(), [this] {
      eventfd_t rings = 0;
      ::eventfd_read(inbox_->bell.get(), &rings);
      const std::scoped_lock lock(inbox_->mutex);
      for (auto& task : inbox_->tasks) post(std::move(task));
      inbox_->tasks.clear();
    });
  }
  return [inbox = inbox_](std::function<void()> task) {
    std::unique_lock lock(inbox->mutex);
    inbox->tasks.push_back(std::move(task));
    const bool first = inbox->tasks.size() == 1;
    lock.unlock();
    if (first) ::eventfd_write(inbox->bell.get(), 1);
  };
}

Handle Loop::when_readable(int fd, std::function<void()> task) {
  return std::make_unique<Event>(*this, fd, EV_READ | EV_PERSIST, nullptr, std::move(task));
}

Handle Loop::when_writable(int fd, std::function<void()> task) {
  return std::make_unique<Event>(*this, fd, EV_WRITE | EV_PERSIST, nullptr, std::move(task));
}

Handle Loop::on_signals(const std::vector<int>& signals, std::function<void(int)> task) {
  return on_signals_from(signals, [task = std::move(task)](int signal, bool) { task(signal); });
}

Handle Loop::on_signals_from(const std::vector<int>& signals, std::function<void(int, bool)> task) {
  change_signal_mask(SIG_BLOCK, signals);
  const sigset_t set = signal_set(signals);
  const auto fd =
      std::make_shared<Fd>(check(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
  return when_readable(fd->get(), [fd, task = std::move(task)] {
    signalfd_siginfo info{};
    if (::read(fd->get(), &info, sizeof info) > 0) {
      task(static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL);
    }
  });
}

void Loop::run() {
  while (!stopped_) run_once();
  stopped_ = false;
}

void Loop::run_once() {
  // With tasks waiting, only look: a chain of them must neither sleep nor starve the descriptors.
  const int idle =
      event_base_loop(base_.get(), EVLOOP_ONCE | (posted_.empty() ? 0 : EVLOOP_NONBLOCK));
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  if (idle != 0 && posted_.empty()) throw Error("waiting for something that cannot happen");
  run_posted();
}

void Loop::run_posted() {
  constexpr int most = 256;
  for (int count = 0; count < most && !posted_.empty(); ++count) {
    const auto task = std::move(posted_.front());
    posted_.pop_front();
    task();
  }
}

}  // namespace muster::os
