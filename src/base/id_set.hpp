#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// A set of ranks, hosts or CPUs, kept as sorted ranges so that a million in a row cost nothing.
class IdSet {
 public:
  using Id = std::uint32_t;

  struct Range {
    Id first = 0;
    Id last = 0;  // Included.
    auto operator<=>(const Range&) const = default;
    void serialize(auto& archive) { archive(first, last); }
  };

  class Iterator {
   public:
    using value_type = Id;
    using difference_type = std::ptrdiff_t;
    Iterator() = default;
    explicit Iterator(const Range* range) : range_(range) {}
    Id operator*() const { return range_->first + offset_; }
    Iterator& operator++();
    Iterator operator++(int);
    bool operator==(const Iterator&) const = default;

   private:
    const Range* range_ = nullptr;
    Id offset_ = 0;
  };

  IdSet() = default;
  IdSet(std::initializer_list<Id> ids);
  static IdSet of(const std::vector<Id>& ids);
  static IdSet span(Id first, Id count);
  // Reads "0-3,7". Nothing, if the text is not of that form.
  static std::optional<IdSet> parse(std::string_view text);

  void insert(Id id) { insert(Range{id, id}); }
  void insert(Range range);
  void insert(const IdSet& other);
  void erase(Id id) { erase(Range{id, id}); }
  void erase(Range range);
  void erase(const IdSet& other);

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Id front() const { return ranges_.front().first; }
  [[nodiscard]] Id back() const { return ranges_.back().last; }
  [[nodiscard]] bool contains(Id id) const;
  [[nodiscard]] bool contains(const IdSet& other) const;
  [[nodiscard]] bool intersects(const IdSet& other) const { return !(*this & other).empty(); }
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
  [[nodiscard]] std::string text() const;  // "0-3,7"
  [[nodiscard]] Iterator begin() const { return Iterator(ranges_.data()); }
  [[nodiscard]] Iterator end() const { return Iterator(ranges_.data() + ranges_.size()); }

  IdSet operator&(const IdSet& other) const;
  IdSet operator-(const IdSet& other) const;
  auto operator<=>(const IdSet&) const = default;

  void serialize(auto& archive) {
    archive(ranges_);
    check_order();
  }

 private:
  void check_order() const;

  std::vector<Range> ranges_;
};

}  // namespace muster
