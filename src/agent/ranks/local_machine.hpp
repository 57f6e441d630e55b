#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/feature.hpp"
#include "core/crew/crew.hpp"

namespace muster::agent {

// This host, as the place where jobs' processes run.
class LocalMachine final : public core::Machine {
 public:
  LocalMachine(const Context& context, const std::vector<std::unique_ptr<Feature>>& features);

  std::unique_ptr<core::Ranks> start(wire::Launch launch, core::Crew& crew) override;

  // The caller's own stdin, for a family whose Launch says `direct_input`.
  void lend_input(JobId family, const std::shared_ptr<os::Fd>& input);
  [[nodiscard]] const LocalJob* find(JobId job) const;
  // Some job has left processes running that were to be spared.
  [[nodiscard]] bool has_spared() const { return has_spared_; }

 private:
  friend class RunningJob;

  const Context& context_;
  const std::vector<std::unique_ptr<Feature>>& features_;
  os::Fd no_input_;
  std::map<JobId, std::weak_ptr<os::Fd>> inputs_;
  std::map<JobId, const LocalJob*> jobs_;
  bool has_spared_ = false;
};

}  // namespace muster::agent
