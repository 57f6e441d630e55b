#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "agent/feature.hpp"

namespace muster::agent {

// Works out how each of one job's ranks is to be started on this host.
class RankCommands {
 public:
  // Throws Error, with `culprits` set, if a section's program or folder is of no use here.
  RankCommands(const LocalJob& job, std::span<const std::unique_ptr<JobHooks>> hooks,
               IdSet& culprits);

  // With `streams` as its stdin, stdout and stderr.
  [[nodiscard]] os::Command command(std::size_t local, const std::array<int, 3>& streams) const;

 private:
  struct Section {
    std::string program;
    std::shared_ptr<const std::vector<std::string>> environment;
  };

  [[nodiscard]] Section prepare(std::uint32_t app) const;

  const LocalJob& job_;
  std::span<const std::unique_ptr<JobHooks>> hooks_;
  std::map<std::uint32_t, Section> sections_;
};

// Throws Error unless the limit on descriptors leaves room for so many more.
void check_descriptor_limit(std::size_t wanted);

// Why a rank could not be started, with the status that the job ends with.
Error start_error(const os::Command& command, const os::Spawned& spawned);

}  // namespace muster::agent
