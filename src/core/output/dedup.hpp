#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/scheduler.hpp"
#include "core/output/console.hpp"

namespace muster::core {

// Shows a line that many ranks write only once. Each rank's lines keep their order. A line waits
// until every rank has written it, for two seconds at most, and only while there is room.
class Dedup {
 public:
  // Gets whole lines, all written by just these ranks.
  using Show = std::function<void(const IdSet& ranks, Bytes lines, Receipt)>;

  Dedup(Scheduler& scheduler, std::size_t rank_count, Show show);

  void take(Rank rank, Bytes bytes, const Receipt& receipt);
  void flush();

 private:
  using Number = std::uint64_t;  // Lines are numbered from 1 as they are first seen.

  // Neighbouring lines mostly have the same writers, and then share this.
  struct Writers {
    IdSet ranks;
    std::size_t count = 0;
  };

  struct Line {
    std::shared_ptr<const Bytes> owner;  // Of the lines that came together, the last has it.
    std::string_view text;
    std::shared_ptr<const Writers> writers;
    Number similar = 0;  // The previous line in the same place of the index.
  };

  Line& line(Number number) { return lines_[number - oldest_]; }
  [[nodiscard]] Number end() const { return oldest_ + lines_.size(); }
  void add(Rank rank, std::string_view lines);
  Number find(std::string_view text, Number from);
  Number& index_place(std::string_view text);
  void show_until(Number stop, const Receipt& receipt);
  void watch();

  Scheduler& scheduler_;
  std::size_t rank_count_;
  Show show_;
  std::deque<Line> lines_;
  std::size_t bytes_ = 0;
  Number oldest_ = 1;
  std::unordered_map<Rank, Number> latest_;
  std::vector<Number> index_;  // By hash, the newest line. Filled in only when a search needs it.
  Number indexed_ = 1;
  Handle timer_;
};

}  // namespace muster::core
