#include "core/tools/stack_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/output/format.hpp"

namespace muster::core {
namespace {

using StackIterator = wire::Stacks::const_iterator;

// Stacks that agree up to and including one depth. They are neighbours, as the map is sorted.
struct Fork {
  StackIterator begin;
  StackIterator end;
  IdSet ranks;
};

std::vector<Fork> forks_at(const Fork& parent, std::size_t depth) {
  std::vector<Fork> forks;
  for (auto stack = parent.begin; stack != parent.end; ++stack) {
    if (stack->first.size() <= depth) continue;
    if (forks.empty() || forks.back().begin->first[depth] != stack->first[depth]) {
      forks.push_back({stack});
    }
    forks.back().end = std::next(stack);
    forks.back().ranks.insert(stack->second);
  }
  std::ranges::stable_sort(forks, std::greater{},
                           [](const Fork& fork) { return fork.ranks.size(); });
  return forks;
}

class TreeDrawer {
 public:
  explicit TreeDrawer(const wire::Stacks& stacks) {
    draw({stacks.begin(), stacks.end()}, 0, "", true);
    if (!odd_.empty()) text_ += fmt::format("odd one out: {}\n", name_ranks(odd_));
  }
  std::string take() { return std::move(text_); }

 private:
  // Below the first parting, ranks that merely spin in a progress loop differ all the time, so
  // only that one says who is odd.
  void draw(const Fork& parent, std::size_t depth,
            const std::string& indent,  // NOLINT(*-recursion)
            bool first_parting) {
    const std::vector<Fork> forks = forks_at(parent, depth);
    for (const Fork& fork : forks) {
      const std::string& function = fork.begin->first[depth];
      if (fork.ranks == parent.ranks) {
        text_ += fmt::format("{}{}\n", indent, function);
        return draw(fork, depth + 1, indent, first_parting);
      }
      const bool odd = first_parting && fork.ranks.size() * 2 <= forks.front().ranks.size();
      if (odd) odd_.insert(fork.ranks);
      text_ += fmt::format("{}[{}] {}{}\n", indent, fork.ranks.text(), function,
                           odd ? "  <-- differs" : "");
      draw(fork, depth + 1, indent + "  ", first_parting && forks.size() == 1);
    }
  }

  std::string text_;
  IdSet odd_;
};

}  // namespace

std::string draw_stacks(const wire::Stacks& stacks) { return TreeDrawer(stacks).take(); }

}  // namespace muster::core
