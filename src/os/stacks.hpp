#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "os/children.hpp"

namespace muster::os {

// Reads the stacks of descendants, which ptrace allows even where it is restricted. They are
// stopped for the moment that it takes.
class StackSampler {
 public:
  using Stack = std::vector<std::string>;  // The main thread's functions, outermost first.
  using Done = std::function<void(const std::map<pid_t, Stack>&)>;

  StackSampler(Loop& loop, Children& children);
  StackSampler(const StackSampler&) = delete;
  StackSampler& operator=(const StackSampler&) = delete;
  ~StackSampler();

  // A process that can't be read gets one entry, in parentheses, that says why.
  void sample(std::vector<pid_t> pids, Duration patience, Done done);

 private:
  class Unwinder;
  struct Round {
    std::vector<pid_t> pids;
    Duration patience;
    Done done;
  };

  void begin();
  void traced(pid_t pid, int status);
  void read(pid_t pid);
  void end();

  Loop& loop_;
  Children& children_;
  std::deque<Round> rounds_;  // The first is under way.
  std::map<pid_t, Stack> stacks_;
  std::map<pid_t, int> stopped_;  // With the signal that each was about to get.
  std::unique_ptr<Unwinder> unwinder_;
  std::map<pid_t, Handle> awaited_;
  Handle deadline_;
};

}  // namespace muster::os
