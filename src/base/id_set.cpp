#include "base/id_set.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster {
namespace {

// The first range that ends at `id` or later.
auto reaching(auto& ranges, IdSet::Id id) {
  return std::lower_bound(ranges.begin(), ranges.end(), id,
                          [](IdSet::Range range, IdSet::Id value) { return range.last < value; });
}

}  // namespace

IdSet::Iterator& IdSet::Iterator::operator++() {
  if (**this == range_->last) {
    ++range_;
    offset_ = 0;
  } else {
    ++offset_;
  }
  return *this;
}

IdSet::Iterator IdSet::Iterator::operator++(int) {
  const Iterator before = *this;
  ++*this;
  return before;
}

IdSet::IdSet(std::initializer_list<Id> ids) {
  for (const Id id : ids) insert(id);
}

IdSet IdSet::of(const std::vector<Id>& ids) {
  IdSet set;
  for (const Id id : ids) set.insert(id);
  return set;
}

IdSet IdSet::span(Id first, Id count) {
  IdSet set;
  if (count > 0) set.insert(Range{first, first + count - 1});
  return set;
}

std::optional<IdSet> IdSet::parse(std::string_view text) {
  IdSet set;
  for (const std::string_view item : split(text, ',')) {
    const auto dash = item.find('-');
    const auto first = parse_number<Id>(trim(item.substr(0, dash)));
    const auto last =
        dash == std::string_view::npos ? first : parse_number<Id>(trim(item.substr(dash + 1)));
    if (!first || !last || *last < *first) return std::nullopt;
    set.insert(Range{*first, *last});
  }
  return set;
}

void IdSet::insert(Range range) {
  const auto from = reaching(ranges_, range.first == 0 ? 0 : range.first - 1);
  auto to = from;
  for (; to != ranges_.end() && to->first <= std::uint64_t{range.last} + 1; ++to) {
    range = {std::min(range.first, to->first), std::max(range.last, to->last)};
  }
  if (from == to) {
    ranges_.insert(from, range);
  } else {
    *from = range;
    ranges_.erase(from + 1, to);
  }
}

void IdSet::insert(const IdSet& other) {
  for (const Range range : other.ranges_) insert(range);
}

void IdSet::erase(Range range) {
  auto from = reaching(ranges_, range.first);
  auto to = from;
  while (to != ranges_.end() && to->first <= range.last) ++to;
  if (from == to) return;
  const Range whole{from->first, (to - 1)->last};
  from = ranges_.erase(from, to);
  if (whole.last > range.last) from = ranges_.insert(from, {range.last + 1, whole.last});
  if (whole.first < range.first) ranges_.insert(from, {whole.first, range.first - 1});
}

void IdSet::erase(const IdSet& other) {
  for (const Range range : other.ranges_) erase(range);
}

std::size_t IdSet::size() const {
  std::size_t total = 0;
  for (const Range range : ranges_) total += std::size_t{range.last} - range.first + 1;
  return total;
}

bool IdSet::contains(Id id) const {
  const auto range = reaching(ranges_, id);
  return range != ranges_.end() && range->first <= id;
}

bool IdSet::contains(const IdSet& other) const { return (*this & other) == other; }

std::string IdSet::text() const {
  std::string out;
  for (const Range range : ranges_) {
    if (!out.empty()) out += ',';
    out += std::to_string(range.first);
    if (range.last != range.first) out.append("-").append(std::to_string(range.last));
  }
  return out;
}

IdSet IdSet::operator&(const IdSet& other) const {
  if (other.ranges_.size() < ranges_.size()) return other & *this;
  IdSet common;
  for (const Range mine : ranges_) {
    for (auto theirs = reaching(other.ranges_, mine.first);
         theirs != other.ranges_.end() && theirs->first <= mine.last; ++theirs) {
      common.ranges_.push_back(
          {std::max(mine.first, theirs->first), std::min(mine.last, theirs->last)});
    }
  }
  return common;
}

IdSet IdSet::operator-(const IdSet& other) const {
  IdSet rest = *this;
  rest.erase(other);
  return rest;
}

void IdSet::check_order() const {
  std::uint64_t lowest = 0;
  for (const Range range : ranges_) {
    if (range.first < lowest || range.last < range.first) throw Error("a set is out of order");
    lowest = std::uint64_t{range.last} + 2;
  }
}

}  // namespace muster
