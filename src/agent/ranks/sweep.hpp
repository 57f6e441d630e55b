#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "base/lifetime.hpp"
#include "os/children.hpp"
#include "os/processes.hpp"

namespace muster::agent {

// Ends the processes that one job's ranks left behind. As the agent adopts them, each is its child
// by the time it is signalled, so no id is ever someone else's.
class Sweep {
 public:
  struct Target {
    std::string label;  // The MUSTER_JOB that they inherited.
    // The ranks' process groups, each with the signal that it was sent to end the job, or 0.
    std::map<pid_t, int> groups;
    // Whether an adopted process that shows no sign of its job can only be this one's.
    std::function<bool()> alone;
  };

  // `swept` is called later, once none is left. It may destroy this.
  Sweep(os::Loop& loop, os::Children& children, Target target, std::function<void()> swept);

  // No more patience with any of them.
  void hurry();

 private:
  enum class Stage : std::uint8_t { waiting, asking, killing, hurried };

  void look_soon();
  void look();
  void advance(Stage stage);
  void lose_patience();
  void press(const os::ProcessInfo& stray);

  os::Loop& loop_;
  os::Children& children_;
  Target target_;
  std::function<void()> swept_;
  Stage stage_ = Stage::waiting;
  std::set<pid_t> asked_;
  Handle exits_;
  Handle next_stage_;
  Handle patience_;
  bool patient_ = true;  // With exiting processes that may be anyone's.
  bool looking_ = false;
  Lifetime lifetime_;
};

}  // namespace muster::agent
