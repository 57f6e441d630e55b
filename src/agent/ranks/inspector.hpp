#pragma once

#include <vector>

#include "agent/ranks/local_machine.hpp"
#include "os/stacks.hpp"
#include "wire/tools.hpp"

namespace muster::agent {

// Answers for this host when tools ask what the ranks are doing.
class Inspector {
 public:
  Inspector(const Context& context, const LocalMachine& machine);

 private:
  [[nodiscard]] wire::ListRanks::Reply list(JobId job) const;
  void sample(const wire::SampleStacks& question,
              const std::function<void(const wire::SampleStacks::Reply&)>& answer);

  const LocalMachine& machine_;
  os::StackSampler sampler_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::agent
