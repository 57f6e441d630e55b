#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/crew/crew.hpp"
#include "core/fence/fences.hpp"

namespace muster::core {

// All the jobs on one host: takes the head's orders, and wire-up's requests, to each.
class Crews {
 public:
  Crews(Messenger& messenger, Fences& fences, Machine& machine);

  // Has the head end every job that is here, with its grace, and calls back once none is.
  void give_notice(const std::string& cause, std::function<void()> idle);
  // Kills every job without waiting for the head, and calls back when nothing of them is left.
  void abandon_all(std::function<void()> gone);

 private:
  struct Entry {
    std::unique_ptr<Crew> crew;
    std::unique_ptr<Ranks> ranks;  // Null if it could not begin.
  };

  void launch(wire::Launch launch);
  void retire(JobId job, bool clean);
  void remove(JobId job);
  template <class Message>
  void forward(auto handler);

  Messenger& messenger_;
  Fences& fences_;
  Machine& machine_;
  std::map<JobId, Entry> jobs_;
  std::function<void()> idle_;
  std::function<void()> all_gone_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
