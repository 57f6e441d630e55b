#include "os/spawner.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "os/fd.hpp"
#include "os/signals.hpp"

namespace muster::os {

Spawner::Spawner() : inheritance_{raise_descriptor_limit()} {
  // Once there are threads, the kernel pauses for milliseconds whenever it enlarges the table.
  constexpr rlim_t room = 4096;
  const Fd high(::fcntl(0, F_DUPFD_CLOEXEC, std::min(room, inheritance_.descriptors.rlim_max) - 1));
}

Spawner::~Spawner() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  work_ready_.notify_all();
}

std::vector<Spawned> Spawner::run(std::span<const Command> commands) {
  try {
    hire(commands.size());
  } catch (const std::system_error& error) {
    if (threads_.empty()) return {commands.size(), {.error = error.code().value(), .step = "fork"}};
  }
  std::unique_lock lock(mutex_);
  commands_ = commands;
  results_.resize(commands.size());
  taken_ = finished_ = 0;
  commands.size() == 1 ? work_ready_.notify_one() : work_ready_.notify_all();
  work_done_.wait(lock, [this] { return finished_ == commands_.size(); });
  return std::move(results_);
}

void Spawner::hire(std::size_t wanted) {
  constexpr std::size_t most = 4;
  while (threads_.size() < std::min(wanted, most)) {
    threads_.push_back(start_thread([this](const auto&) { work(); }));
  }
}

void Spawner::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    work_ready_.wait(lock, [this] { return closing_ || taken_ < commands_.size(); });
    if (closing_) return;
    const std::size_t index = taken_++;
    const Command& command = commands_[index];
    lock.unlock();
    const Spawned spawned = spawn(command, inheritance_);
    lock.lock();
    results_[index] = spawned;
    if (++finished_ == commands_.size()) work_done_.notify_one();
  }
}

}  // namespace muster::os
