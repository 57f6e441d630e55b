#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"

// What the user asks to have placed.
namespace muster::plan {

// A host as the user or the scheduler named it.
struct HostEntry {
  std::string name;
  std::string user;  // For the remote shell; usually empty.
  std::optional<std::uint32_t> slots;
  std::optional<std::uint32_t> max_slots;

  void serialize(auto& archive) { archive(name, user, slots, max_slots); }
};

// One `:` section of a job.
struct App {
  std::vector<std::string> argv;
  std::string directory;                 // Absolute.
  std::vector<std::string> search_path;  // Tried before PATH.
  Environment environment;               // On top of the job's, on every host.
  std::vector<std::string> hidden;       // Variables of the job's that this section doesn't get.
  std::optional<std::uint32_t> count;    // Nothing: fill the slots.
  std::vector<HostEntry> hosts;          // Empty: any of the pool's.

  void serialize(auto& archive) {
    archive(argv, directory, search_path, environment, hidden, count, hosts);
  }
};

// How ranks are mapped, numbered and bound. As constructed, it is Muster's default.
struct Policy {
  void serialize(auto& /*archive*/) {}
};

}  // namespace muster::plan
