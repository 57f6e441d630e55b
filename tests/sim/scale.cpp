// Usage: simulate_scale HOSTS RANKS_PER_HOST
// Plays one job with a barrier, in which every frame, login and step takes one unit of time. Prints
// how many such rounds it took, and the most MiB that the head had allocated at once.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <new>
#include <span>

#include "sim/clock.hpp"
#include "sim/scenario.hpp"

namespace {

// Before each allocation: its size if it is the head's, and otherwise 0.
struct alignas(std::max_align_t) Label {
  std::size_t counted;
};

struct Tally {
  std::size_t now = 0;
  std::size_t peak = 0;
};

Tally& head_memory() {
  static Tally tally;
  return tally;
}

}  // namespace

// NOLINTBEGIN(*-no-malloc, *-owning-memory, *-pointer-arithmetic)
void* operator new(std::size_t size) {
  auto* const label = static_cast<Label*>(std::malloc(sizeof(Label) + size));
  if (label == nullptr) throw std::bad_alloc();
  label->counted = muster::sim::Loop::in_head() ? sizeof(Label) + size : 0;
  Tally& tally = head_memory();
  tally.peak = std::max(tally.peak, tally.now += label->counted);
  return label + 1;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  Label* const label = static_cast<Label*>(block) - 1;
  head_memory().now -= label->counted;
  std::free(label);
}
// NOLINTEND(*-no-malloc, *-owning-memory, *-pointer-arithmetic)

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  if (argc != 3) return 2;
  const muster::sim::Scenario scenario{
      .hosts = static_cast<std::uint32_t>(std::stoul(arguments[1])),
      .ranks_per_host = static_cast<std::uint32_t>(std::stoul(arguments[2])),
      .exchanges_data = false};
  const muster::sim::Story story = muster::sim::play(scenario);
  if (!story.outcome || story.outcome->status != 0 || story.agents_left > 0) return 1;
  std::cout << story.ended / scenario.latency << " "
            << static_cast<double>(head_memory().peak) / (1 << 20) << "\n";
  return 0;
}
