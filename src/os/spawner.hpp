#pragma once

#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "os/command.hpp"

namespace muster::os {

// Starts programs on threads of its own. That starts several at once, and it leaves the main
// thread with no children but the orphans that it adopts, so one system call tells if there are
// any.
class Spawner {
 public:
  // Raises this process's limit on descriptors; children get the old one.
  Spawner();
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

  std::vector<Spawned> run(std::span<const Command> commands);

 private:
  void hire(std::size_t wanted);
  void work();

  Inheritance inheritance_;
  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable work_done_;
  std::span<const Command> commands_;
  std::vector<Spawned> results_;
  std::size_t taken_ = 0;
  std::size_t finished_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace muster::os
