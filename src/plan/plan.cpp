#include "plan/plan.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>

#include "base/error.hpp"
#include "plan/host_list.hpp"

namespace muster::plan {
namespace {

std::uint64_t ranks_in(const Plan::Block& block) {
  return std::uint64_t{block.nodes} * block.width * block.rounds;
}

[[noreturn]] void not_in_plan(const char* what, std::uint32_t number) {
  throw Error(std::string("the job has no ") + what + " " + std::to_string(number));
}

// Where each item starts, and last where they end.
std::vector<std::uint32_t> starts_of(const auto& items, auto size) {
  std::vector<std::uint32_t> starts{0};
  for (const auto& item : items) starts.push_back(starts.back() + std::invoke(size, item));
  return starts;
}

// The item that holds the number, and the number's place in it.
std::pair<std::uint32_t, std::uint32_t> locate(const std::vector<std::uint32_t>& starts,
                                               std::uint32_t number, const char* what) {
  if (number >= starts.back()) not_in_plan(what, number);
  const auto start = std::ranges::upper_bound(starts, number) - 1;
  return {start - starts.begin(), number - *start};
}

// The nodes that hold a block's ranks `first` to `last`, counted from the block's start.
void add_nodes(const Plan::Block& block, std::uint64_t first, std::uint64_t last, IdSet& nodes) {
  const std::uint64_t turn = first / block.width;
  const auto turns = std::min<std::uint64_t>(last / block.width - turn + 1, block.nodes);
  const auto start = static_cast<Node>(turn % block.nodes);
  const auto before_wrap = static_cast<Node>(std::min<std::uint64_t>(turns, block.nodes - start));
  nodes.insert(IdSet::span(block.first_node + start, before_wrap));
  nodes.insert(IdSet::span(block.first_node, static_cast<Node>(turns) - before_wrap));
}

IdSet hosts_at(const Plan& plan, const IdSet& nodes) {
  IdSet hosts;
  Node first = 0;
  for (const Plan::Run& run : plan.runs) {
    const IdSet common = nodes & IdSet::span(first, run.nodes);
    for (const IdSet::Range range : common.ranges()) {
      hosts.insert(
          IdSet::Range{run.first_host + range.first - first, run.first_host + range.last - first});
    }
    first += run.nodes;
  }
  return hosts;
}

}  // namespace

// Unlike hosts, and rankfiles, make as many blocks and runs as there are hosts or ranks.
struct Plan::Index {
  using Start = std::pair<Node, std::uint32_t>;  // A block's first node, and its number.

  explicit Index(const Plan& plan)
      : app_starts(starts_of(plan.app_sizes, std::identity())),
        block_starts(starts_of(plan.blocks, ranks_in)),
        run_starts(starts_of(plan.runs, &Run::nodes)) {
    for (std::uint32_t run = 0; run < plan.runs.size(); ++run) {
      runs_by_host[plan.runs[run].first_host] = run;
    }
    for (std::uint32_t number = 0; number < plan.blocks.size(); ++number) {
      const Block& block = plan.blocks[number];
      blocks_by_node[std::bit_ceil(block.nodes)].emplace_back(block.first_node, number);
    }
    for (auto& [span, starts] : blocks_by_node) std::ranges::sort(starts);
  }

  static const Index& of(const Plan& plan) {
    if (!plan.index) plan.index = std::make_shared<const Index>(plan);
    return *plan.index;
  }

  std::vector<Rank> app_starts;
  std::vector<Rank> block_starts;
  std::vector<Node> run_starts;
  std::map<HostId, std::uint32_t> runs_by_host;
  // By the most nodes that a block may span, which says how far before a node it may start.
  std::map<std::uint32_t, std::vector<Start>> blocks_by_node;
};

std::uint32_t Plan::size() const { return Index::of(*this).app_starts.back(); }

std::uint32_t Plan::node_count() const { return Index::of(*this).run_starts.back(); }

std::uint32_t Plan::app_of(Rank rank) const {
  return locate(Index::of(*this).app_starts, rank, "rank").first;
}

Node Plan::node_of(Rank rank) const {
  const auto [number, offset] = locate(Index::of(*this).block_starts, rank, "rank");
  const Block& block = blocks[number];
  return block.first_node + offset / block.width % block.nodes;
}

std::vector<Rank> Plan::ranks_on(Node node) const {
  const Index& known = Index::of(*this);
  std::vector<Rank> ranks;
  for (const auto& [span, starts] : known.blocks_by_node) {
    const Index::Start earliest{node - std::min(node, span - 1), 0};
    for (auto next = std::ranges::lower_bound(starts, earliest);
         next != starts.end() && next->first <= node; ++next) {
      const Block& block = blocks[next->second];
      const std::uint32_t turn = node - block.first_node;
      for (std::uint32_t round = 0; turn < block.nodes && round < block.rounds; ++round) {
        const Rank first =
            known.block_starts[next->second] + (round * block.nodes + turn) * block.width;
        for (std::uint32_t step = 0; step < block.width; ++step) ranks.push_back(first + step);
      }
    }
  }
  std::ranges::sort(ranks);
  return ranks;
}

HostId Plan::host_of(Node node) const {
  const auto [run, offset] = locate(Index::of(*this).run_starts, node, "node");
  return runs[run].first_host + offset;
}

std::optional<Node> Plan::node_at(HostId host) const {
  const Index& known = Index::of(*this);
  const auto after = known.runs_by_host.upper_bound(host);
  if (after == known.runs_by_host.begin()) return std::nullopt;
  const auto [first, run] = *std::prev(after);
  if (host - first >= runs[run].nodes) return std::nullopt;
  return known.run_starts[run] + host - first;
}

const Seating& Plan::seating_of(Node node) const {
  return seatings.at(runs[locate(Index::of(*this).run_starts, node, "node").first].seating);
}

IdSet Plan::hosts() const {
  IdSet all;
  for (const Run& run : runs) all.insert(IdSet::span(run.first_host, run.nodes));
  return all;
}

IdSet Plan::hosts_of(const IdSet& ranks) const {
  IdSet nodes;
  Rank start = 0;
  for (const Block& block : blocks) {
    const auto count = static_cast<Rank>(ranks_in(block));
    const IdSet common = ranks & IdSet::span(start, count);
    for (const IdSet::Range range : common.ranges()) {
      add_nodes(block, range.first - start, range.last - start, nodes);
    }
    start += count;
  }
  return hosts_at(*this, nodes);
}

std::vector<std::string> Plan::host_names() const { return expand_hosts(host_list); }

}  // namespace muster::plan
