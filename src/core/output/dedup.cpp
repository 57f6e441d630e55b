#include "core/output/dedup.hpp"

#include <algorithm>

namespace muster::core {
namespace {

constexpr std::size_t most_waiting_lines = 1 << 16;
constexpr std::size_t most_waiting_bytes = std::size_t{8} << 20;
constexpr std::chrono::seconds dedup_period{1};

}  // namespace

Dedup::Dedup(Scheduler& scheduler, std::size_t rank_count, Show show)
    : scheduler_(scheduler), rank_count_(rank_count), show_(std::move(show)) {}

void Dedup::take(Rank rank, Bytes bytes, const Receipt& receipt) {
  if (bytes.empty()) return;
  if (bytes.back() != '\n') bytes += '\n';
  auto owner = std::make_shared<const Bytes>(std::move(bytes));
  const Number first_new = end();
  add(rank, *owner);
  if (end() > first_new) lines_.back().owner = std::move(owner);

  Number stop = oldest_;
  for (std::size_t left = bytes_; stop < end(); left -= line(stop++).text.size()) {
    const bool crowded = end() - stop > most_waiting_lines || left > most_waiting_bytes;
    if (!crowded && line(stop).writers->count < rank_count_) break;
  }
  show_until(stop, receipt);
  if (!timer_) watch();
}

void Dedup::add(Rank rank, std::string_view lines) {
  std::shared_ptr<const Writers> before;
  auto after = std::make_shared<const Writers>(Writers{{rank}, 1});
  Number& latest = latest_[rank];
  while (!lines.empty()) {
    const std::string_view text = lines.substr(0, lines.find('\n') + 1);
    lines.remove_prefix(text.size());
    latest = find(text, std::max(latest + 1, oldest_));
    if (latest == end()) {
      lines_.push_back({.text = text});
      bytes_ += text.size();
    }
    std::shared_ptr<const Writers>& writers = line(latest).writers;
    if (writers != before) {
      before = writers;
      Writers more = before ? *before : Writers{};
      more.ranks.insert(rank);
      ++more.count;
      after = std::make_shared<const Writers>(std::move(more));
    }
    writers = after;
  }
}

void Dedup::flush() { show_until(end(), nullptr); }

void Dedup::watch() {
  timer_.reset();
  if (lines_.empty()) return;
  timer_ = scheduler_.after(dedup_period, [this, stop = end()] {
    show_until(stop, nullptr);
    watch();
  });
}

// The first line from `from` on that has this text, or end().
Dedup::Number Dedup::find(std::string_view text, Number from) {
  if (from == end() || line(from).text == text) return from;  // Ranks that keep in step.
  for (indexed_ = std::max(indexed_, oldest_); indexed_ < end(); ++indexed_) {
    line(indexed_).similar = std::exchange(index_place(line(indexed_).text), indexed_);
  }
  constexpr int most_steps = 32;
  Number found = end();
  Number candidate = index_place(text);
  for (int step = 0; step < most_steps && candidate >= from; ++step) {
    if (line(candidate).text == text) found = candidate;
    candidate = line(candidate).similar;
  }
  return found;
}

Dedup::Number& Dedup::index_place(std::string_view text) {
  index_.resize(most_waiting_lines);
  return index_[std::hash<std::string_view>{}(text) % most_waiting_lines];
}

void Dedup::show_until(Number stop, const Receipt& receipt) {
  while (oldest_ < stop) {
    const auto writers = lines_.front().writers;
    Number next = oldest_;
    std::size_t size = 0;
    for (; next < stop && line(next).writers->ranks == writers->ranks; ++next) {
      size += line(next).text.size();
    }
    Bytes text;
    text.reserve(size);
    for (; oldest_ < next; ++oldest_, lines_.pop_front()) text += lines_.front().text;
    bytes_ -= size;
    show_(writers->ranks, std::move(text), receipt);
  }
}

}  // namespace muster::core
