#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wire/client.hpp"

namespace muster::sim {

using namespace std::chrono_literals;

struct Mishap {
  enum class Kind : std::uint8_t {
    crash,   // The host's agent is killed. Host 0's is the head.
    cut,     // No packet gets to or from the host any more.
    stop,    // The host's agent is stopped for `length`.
    freeze,  // Every agent is.
    signal,  // The caller gets SIGINT.
    hang_up  // The caller is killed.
  };
  Kind kind = Kind::crash;
  Duration time{};
  HostId host = 0;
  Duration length{};
};

// One launch. Each rank writes some lines, takes part in an allgather, writes as many again and
// exits. Each host pings another meanwhile, and rank 0's reads stdin to its end.
struct Scenario {
  std::uint64_t seed = 1;
  std::uint32_t hosts = 4;  // Besides the head's, which runs no rank.
  std::uint32_t ranks_per_host = 2;
  std::uint32_t fanout = 32;
  std::uint32_t lines = 0;
  std::size_t line_length = 40;
  std::size_t input = 0;
  bool exchanges_data = true;  // Otherwise the allgather is a barrier.
  wire::Tolerance tolerance = wire::Tolerance::none;
  std::optional<Rank> failing_rank;  // Exits with status 7 in place of joining.

  Duration latency = 1ms;  // Of a frame, a login, and each step of a rank.
  Duration jitter{};       // On top of that, at most.
  bool only_head_logs_in = false;
  IdSet unreachable;
  Duration names_known{};  // Before then, no name resolves.
  std::vector<Mishap> mishaps;
};

struct Story {
  std::optional<wire::Outcome> outcome;
  Duration ended{};  // When the caller had that.
  std::string output;
  std::size_t input_read = 0;
  bool at_rest = false;  // Nothing was going on any more.
  std::size_t agents_left = 0;
  std::size_t unanswered = 0;     // Requests of agents that were not killed.
  std::size_t short_gathers = 0;  // Allgathers that lacked a host's data.
  std::size_t most_children = 0;
};

Story play(const Scenario& scenario);
std::string line_of(const Scenario& scenario, Rank rank, std::uint32_t number);

}  // namespace muster::sim
