#pragma once

#include "agent/feature.hpp"
#include "link/channel.hpp"
#include "os/files.hpp"
#include "pmix/helper.hpp"

namespace muster::agent {

// A running PMIx helper, linked to its agent. Destroying this kills it.
class HelperProcess {
 public:
  struct Order {
    std::uint32_t number = 0;
    std::string host_name;
    pid_t client = 0;  // It loads libpmix as this process has.
    std::vector<std::string> libraries;
    bool verbose = false;  // What libpmix prints is shown.
  };

  // Throws Error. `lost` is called if it exits, and may destroy this.
  HelperProcess(const Context& context, Order order, std::function<void()> lost);

  [[nodiscard]] Name name() const { return name_; }
  // `gone` is called in place of `lost`, and may destroy this.
  void kill(const std::function<void()>& gone);

 private:
  Name name_;
  os::TemporaryFolder folder_;
  std::unique_ptr<os::Child> child_;
  std::unique_ptr<link::Channel> channel_;
};

}  // namespace muster::agent
