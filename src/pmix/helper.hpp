#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.hpp"

// The helper is the process that runs libpmix for an agent. This is all that the agent sees of it.
namespace muster::pmix {

constexpr std::string_view server_namespace = "muster";
constexpr int helper_socket = 3;  // To its agent.

struct HelperSetup {
  Name name;
  std::string host_name;
  std::string folder;
  // The client's libpmix, after the libraries that it needs. None: the system's.
  std::vector<std::string> libraries;

  [[nodiscard]] std::vector<std::string> arguments() const;
  static HelperSetup parse(std::span<const std::string> arguments);  // Throws UsageError.
};

// Serves until the agent goes, or the tool that it was started for.
[[noreturn]] void run_helper(const HelperSetup& setup);

}  // namespace muster::pmix
