#include "agent/ranks/local_machine.hpp"

#include "agent/ranks/running_job.hpp"

namespace muster::agent {

LocalMachine::LocalMachine(const Context& context,
                           const std::vector<std::unique_ptr<Feature>>& features)
    : context_(context), features_(features), no_input_(os::open_null()) {}

std::unique_ptr<core::Ranks> LocalMachine::start(wire::Launch launch, core::Crew& crew) {
  return std::make_unique<RunningJob>(*this, std::move(launch), crew);
}

void LocalMachine::lend_input(JobId family, const std::shared_ptr<os::Fd>& input) {
  std::erase_if(inputs_, [](const auto& entry) { return entry.second.expired(); });
  inputs_[family] = input;
}

const LocalJob* LocalMachine::find(JobId job) const {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : found->second;
}

}  // namespace muster::agent
