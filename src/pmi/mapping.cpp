#include "pmi/mapping.hpp"

#include <fmt/core.h>

namespace muster::pmi {

std::optional<std::string> process_mapping(const plan::Plan& plan) {
  constexpr std::size_t longest = 672;  // MPICH 4.0 cuts off the rest.
  // Clients start again when the list runs out, so rounds of the first block need no spelling out,
  // even if the last of them is cut short.
  const auto& blocks = plan.blocks;
  const auto continues_first = [&](const plan::Plan::Block& block) {
    return block.first_node == 0 && block.rounds == 1 && block.nodes <= blocks[0].nodes &&
           block.width == blocks[0].width;
  };
  const bool cyclic = blocks.size() == 1 || (blocks.size() == 2 && continues_first(blocks[1]));

  std::string text = "(vector";
  for (const plan::Plan::Block& block : blocks) {
    const bool one_node = block.nodes == 1;
    const std::uint32_t width = one_node ? block.width * block.rounds : block.width;
    for (std::uint32_t round = 0; round < (cyclic || one_node ? 1 : block.rounds); ++round) {
      text += fmt::format(",({},{},{})", block.first_node, block.nodes, width);
      if (text.size() > longest) return std::nullopt;
    }
    if (cyclic) break;
  }
  return text + ')';
}

}  // namespace muster::pmi
