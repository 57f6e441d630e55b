#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "plan/place.hpp"
#include "plan/seating.hpp"

// How many ranks of one job each host can take.
namespace muster::plan {

enum class Tenancy : std::uint8_t {
  sole,    // The job may oversubscribe.
  shared,  // One of a pool's jobs: only what is free will do.
};

constexpr std::uint32_t minus(std::uint32_t from, std::uint32_t taken) {
  return from > taken ? from - taken : 0;
}

inline bool is_busy(const Host& host) {
  return host.busy_slots > 0 || !host.busy_cpus.empty() || !host.busy_gpus.empty();
}

struct Room {
  const Host* host = nullptr;
  std::uint32_t slots = 0;
  bool fixed = false;       // `slots` is the policy's number per host, whatever the host has.
  std::uint32_t free = 0;   // The slots that other jobs leave.
  std::uint32_t limit = 0;  // Not even wrapping round goes past this.
  const char* limited_by = "";
  std::uint32_t objects = 1;         // Of the level that ranks are mapped by,
  std::uint32_t ranked_objects = 1;  // and numbered by.
  Sharing sharing = Sharing::none;

  // The job's part so far.
  std::uint32_t dealt = 0;  // Ranks that will go here,
  std::uint32_t taken = 0;  // and those of them that have their numbers.
  Node node = 0;
  std::vector<const Pin*> pins;

  [[nodiscard]] std::string describe_limit() const;
};

class Rooms {
 public:
  Rooms(const Policy& policy, std::span<const Host> hosts, Tenancy tenancy, bool as_if_idle);

  std::vector<Room>& all() { return rooms_; }
  // Takes a name with or without its domain, "localhost" and "+n2". Throws UsageError.
  Room& named(std::string_view name, std::string_view origin = "");
  [[nodiscard]] std::uint32_t universe() const { return universe_; }

 private:
  std::vector<Room> rooms_;
  std::unordered_map<std::string_view, Room*> by_name_;  // Made when first needed.
  std::uint32_t universe_ = 0;
};

}  // namespace muster::plan
