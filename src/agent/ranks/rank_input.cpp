#include "agent/ranks/rank_input.hpp"

#include <algorithm>

namespace muster::agent {

os::Fd RankInput::open(Rank rank) {
  constexpr std::size_t most_widened = 16;
  os::Pipe pipe = os::make_pipe();
  os::set_nonblocking(pipe.writer.get());
  if (readers_.size() <= most_widened) os::resize_pipe(pipe.writer.get());
  readers_.at(rank).pipe = std::move(pipe.writer);
  write(rank);
  return std::move(pipe.reader);
}

void RankInput::feed(Bytes bytes) {
  if (readers_.empty()) return;
  ended_ = bytes.empty();
  total_ += bytes.size();
  if (!ended_) pieces_[total_] = std::move(bytes);
  for (auto next = readers_.begin(); next != readers_.end();) {
    const auto& [rank, reader] = *next++;
    if (reader.pipe && !reader.writable) write(rank);
  }
}

void RankInput::write(Rank rank) {
  Reader& reader = readers_.at(rank);
  while (reader.taken < total_) {
    const auto& [end, piece] = *pieces_.upper_bound(reader.taken);
    const auto count = os::write_some(
        reader.pipe.get(), std::string_view(piece).substr(piece.size() - (end - reader.taken)));
    if (!count) return close(rank);
    if (*count == 0) {
      if (reader.writable) return;
      reader.writable = loop_.when_writable(reader.pipe.get(), [this, rank] { write(rank); });
      return;
    }
    reader.taken += *count;
    report_soon();
  }
  reader.writable.reset();
  if (ended_) close(rank);
}

void RankInput::close(Rank rank) {
  if (readers_.erase(rank) > 0) report_soon();
}

void RankInput::report_soon() {
  if (!report_) report_ = loop_.after({}, [this] { report(); });
}

void RankInput::report() {
  report_.reset();
  std::uint64_t taken = total_;
  for (const auto& [rank, reader] : readers_) taken = std::min(taken, reader.taken);
  pieces_.erase(pieces_.begin(), pieces_.upper_bound(taken));
  crew_.input_taken(taken, readers_.empty());
}

}  // namespace muster::agent
