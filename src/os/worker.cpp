#include "os/worker.hpp"

#include <condition_variable>
#include <mutex>
#include <system_error>

#include "os/signals.hpp"

namespace muster::os {

struct Worker::Shared : std::enable_shared_from_this<Shared> {
  Loop::Poster post;
  std::function<void(const std::vector<int>&)> report;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Work> queue;
  std::vector<int> errors;  // Of the work that is done and not yet reported.
  bool closed = false;

  void do_next(std::unique_lock<std::mutex>& lock) {
    Work work = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    const int error = std::exchange(work, nullptr)();
    lock.lock();
    errors.push_back(error);
    if (errors.size() > 1 || closed) return;
    post([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->report(self->take_errors());
    });
  }

  std::vector<int> take_errors() {
    const std::scoped_lock lock(mutex);
    return std::exchange(errors, {});
  }

  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [this] { return closed || !queue.empty(); });
      if (closed) return;
      do_next(lock);
    }
  }
};

Worker::Worker(Loop& loop) : shared_(std::make_shared<Shared>()) {
  shared_->post = loop.poster();
  shared_->report = lifetime_.guard([this](const std::vector<int>& errors) { report(errors); });
}

Worker::~Worker() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->closed = true;
  shared_->queue.clear();
  shared_->changed.notify_one();
}

void Worker::run(Work work, Done done) {
  waiting_.push_back(std::move(done));
  std::unique_lock lock(shared_->mutex);
  shared_->queue.push_back(std::move(work));
  try {
    if (!has_thread_) start_thread([shared = shared_](const auto&) { shared->serve(); }).detach();
    has_thread_ = true;
  } catch (const std::system_error&) {
    shared_->do_next(lock);  // At the limit on processes, blocking is better than losing output.
  }
  lock.unlock();
  shared_->changed.notify_one();
}

void Worker::report(const std::vector<int>& errors) {
  const auto alive = lifetime_.watch();
  for (const int error : errors) {
    const Done done = std::move(waiting_.front());
    waiting_.pop_front();
    done(error);
    if (alive.expired()) return;
  }
}

}  // namespace muster::os
