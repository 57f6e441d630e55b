#include "plan/shares.hpp"

#include <algorithm>
#include <span>

namespace muster::plan {
namespace {

// A stretch of neighbouring cores or hardware threads.
using Units = std::span<const IdSet>;

// The units, cut at the lines of the level that gives the fewest pieces. Nothing, if no line
// crosses them.
std::vector<Units> coarsest_cut(Units units, const std::vector<std::vector<IdSet>>& levels) {
  std::vector<Units> best;
  for (const std::vector<IdSet>& objects : levels) {
    std::vector<Units> pieces;
    for (Units rest = units; !rest.empty(); rest = rest.subspan(pieces.back().size())) {
      const auto object = std::find_if(objects.begin(), objects.end(), [&](const IdSet& cpus) {
        return cpus.contains(rest.front().front());
      });
      std::size_t size = 1;
      while (object != objects.end() && size < rest.size() &&
             object->contains(rest[size].front())) {
        ++size;
      }
      pieces.push_back(rest.first(size));
    }
    if (pieces.size() > 1 && (best.empty() || pieces.size() < best.size())) best = pieces;
  }
  return best;
}

// How many ranks each piece takes, so that the smallest share is as large as it can be.
std::vector<std::size_t> apportion(const std::vector<Units>& pieces, std::size_t count) {
  std::vector<std::size_t> taken(pieces.size());
  for (; count > 0; --count) {
    std::size_t best = 0;
    for (std::size_t piece = 1; piece < pieces.size(); ++piece) {
      if (pieces[piece].size() * (taken[best] + 1) > pieces[best].size() * (taken[piece] + 1)) {
        best = piece;
      }
    }
    ++taken[best];
  }
  return taken;
}

void divide(Units units, std::size_t count, const std::vector<std::vector<IdSet>>& levels,
            std::vector<Units>& shares) {
  if (count == 0) return;
  const auto pieces = count == 1 ? std::vector<Units>{} : coarsest_cut(units, levels);
  if (!pieces.empty() && count * 2 > pieces.size()) {
    const auto taken = apportion(pieces, count);
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      divide(pieces[piece], taken[piece], levels, shares);
    }
    return;
  }
  // Each rank gets several pieces: whole ones, if they are alike.
  const bool alike = !pieces.empty() && std::all_of(pieces.begin(), pieces.end(), [&](Units piece) {
    return piece.size() == pieces.front().size();
  });
  const std::size_t size =
      alike ? pieces.size() / count * pieces.front().size() : units.size() / count;
  for (std::size_t rank = 0; rank < count; ++rank)
    shares.push_back(units.subspan(rank * size, size));
}

}  // namespace

std::vector<IdSet> equal_shares(const Topology& topology, std::size_t count) {
  const bool by_core = count <= topology.count(Level::core);
  const std::vector<IdSet> units = topology.parts(by_core ? Level::core : Level::hwthread);
  std::vector<std::vector<IdSet>> levels;
  for (const Level level :
       {Level::package, Level::numa, Level::l3cache, Level::l2cache, Level::core}) {
    if (topology.has(level)) levels.push_back(topology.parts(level));
  }
  std::vector<Units> shares;
  divide(units, count, levels, shares);

  std::size_t smallest = units.size();
  for (const Units share : shares) smallest = std::min(smallest, share.size());
  std::vector<IdSet> cpus(shares.size());
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    for (const IdSet& unit : shares[rank].first(smallest)) cpus[rank].insert(unit);
  }
  return cpus;
}

}  // namespace muster::plan
