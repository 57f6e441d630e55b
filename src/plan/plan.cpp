#include "plan/plan.hpp"

#include <algorithm>
#include <numeric>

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

// The node's run, and its place in that run.
std::pair<const Plan::Run&, std::uint32_t> run_of(const Plan& plan, Node node) {
  std::uint32_t offset = node;
  for (const Plan::Run& run : plan.runs) {
    if (offset < run.nodes) return {run, offset};
    offset -= run.nodes;
  }
  not_in_plan("node", node);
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

std::uint32_t Plan::size() const { return std::accumulate(app_sizes.begin(), app_sizes.end(), 0U); }

std::uint32_t Plan::node_count() const {
  std::uint32_t total = 0;
  for (const Run& run : runs) total += run.nodes;
  return total;
}

std::uint32_t Plan::app_of(Rank rank) const {
  Rank end = 0;
  for (std::uint32_t app = 0; app < app_sizes.size(); ++app) {
    end += app_sizes[app];
    if (rank < end) return app;
  }
  not_in_plan("rank", rank);
}

Node Plan::node_of(Rank rank) const {
  std::uint64_t offset = rank;
  for (const Block& block : blocks) {
    if (offset < ranks_in(block)) {
      return block.first_node + static_cast<Node>(offset / block.width % block.nodes);
    }
    offset -= ranks_in(block);
  }
  not_in_plan("rank", rank);
}

std::vector<Rank> Plan::ranks_on(Node node) const {
  std::vector<Rank> ranks;
  Rank start = 0;
  for (const Block& block : blocks) {
    if (node >= block.first_node && node - block.first_node < block.nodes) {
      for (std::uint32_t round = 0; round < block.rounds; ++round) {
        const Rank first = start + (round * block.nodes + node - block.first_node) * block.width;
        for (std::uint32_t step = 0; step < block.width; ++step) ranks.push_back(first + step);
      }
    }
    start += static_cast<Rank>(ranks_in(block));
  }
  return ranks;
}

HostId Plan::host_of(Node node) const {
  const auto [run, offset] = run_of(*this, node);
  return run.first_host + offset;
}

std::optional<Node> Plan::node_at(HostId host) const {
  Node first = 0;
  for (const Run& run : runs) {
    if (host >= run.first_host && host - run.first_host < run.nodes) {
      return first + host - run.first_host;
    }
    first += run.nodes;
  }
  return std::nullopt;
}

const Seating& Plan::seating_of(Node node) const {
  return seatings.at(run_of(*this, node).first.seating);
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
