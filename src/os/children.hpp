#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "os/command.hpp"
#include "os/loop.hpp"

namespace muster::os {

class Children;
class Spawner;

struct Exit {
  int code = 0;
  int signal = 0;  // The one that killed it, or 0.
  Duration cpu{};
  std::uint64_t peak_bytes = 0;
};

// A process that we started. Destroying this kills its process group, if it still runs.
class Child {
 public:
  Child(Children& children, pid_t pid);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool running() const { return running_; }
  // The callback may destroy this.
  void on_exit(std::function<void(const Exit&)> exited) { exited_ = std::move(exited); }
  // To its whole process group. Nothing once it has exited, when the id may be someone else's.
  void signal(int signal) const;

 private:
  friend class Children;

  Children& children_;
  pid_t pid_;
  bool running_ = true;
  std::function<void(const Exit&)> exited_;
};

// All of this process's children. It is made a subreaper, so that none of their descendants gets
// away. Make this on the main thread, before any other.
class Children {
 public:
  // A child, or the error that starting it ran into.
  struct Started {
    std::unique_ptr<Child> child;
    Spawned spawned;
  };

  explicit Children(Loop& loop);
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children();

  std::vector<Started> start_all(std::span<const Command> commands);
  std::unique_ptr<Child> start(const Command& command);  // Throws Error.

  // The children that we did not start, but adopted. Cheap when there are none.
  [[nodiscard]] std::vector<pid_t> strays() const;
  // Calls back after every exit, a stray's too.
  [[nodiscard]] Handle after_exits(std::function<void()> callback);
  // Takes the wait status of every process that stops under ptrace, or ends.
  void on_traced(std::function<void(pid_t, int status)> traced) { traced_ = std::move(traced); }

 private:
  friend class Child;

  void reap();

  std::map<pid_t, Child*> started_;  // Null once abandoned.
  std::vector<std::weak_ptr<std::function<void()>>> listeners_;
  std::function<void(pid_t, int)> traced_;
  Handle signals_;
  std::unique_ptr<Spawner> spawner_;
};

}  // namespace muster::os
