#pragma once

#include <string_view>
#include <vector>

#include "plan/place.hpp"

// Placement inside one host: which CPUs, memory and GPUs each of its ranks gets.
namespace muster::plan {

// How a job lives with others on a host.
enum class Sharing : std::uint8_t {
  none,      // It may spread over all that is free.
  by_cores,  // In a pool: it takes what it needs and leaves the rest.
  by_slots,  // In a pool whose host has more slots than cores: it is not bound.
};

struct SeatRequest {
  const Host& host;
  std::uint32_t count = 0;
  std::vector<const Pin*> pins;  // By local rank, if the policy has any.
  Sharing sharing = Sharing::none;
};

// Throws UsageError.
Seating seat_ranks(const Policy& policy, const SeatRequest& request);

// The part of a host that the policy allows. Throws UsageError.
Topology usable_part(const Host& host, const Policy& policy);

// The CPUs of the objects of a level, taken `width` neighbours at a time.
std::vector<IdSet> grouped_parts(const Topology& topology, Level level, std::uint32_t width);

// Sets a seat's memory policy, once it has its CPUs.
void bind_memory(Seat& seat, const Topology& topology, const MemoryBinding& memory);

}  // namespace muster::plan
