#include "agent/ranks/rank_output.hpp"

#include <array>

#include "os/terminal.hpp"

namespace muster::agent {
namespace {

// Half of a pipe's usual room: one that is full holds less than all, unless it got whole pages.
constexpr std::size_t busy_pipe = std::size_t{32} << 10;

constexpr std::size_t most_widened = 32;
constexpr std::uint64_t chatter_reads = 16;
constexpr std::size_t worth_a_rest = 1024;
constexpr std::chrono::milliseconds chatter_rest{1};
constexpr std::size_t widest_pipe = std::size_t{1} << 20;  // That a rank can ask for.

}  // namespace

os::Fd RankOutput::open(Rank rank, wire::Stream stream) {
  std::optional<os::Pipe> pipe;
  if (stream == wire::Stream::out ? terminal_.out : terminal_.err) {
    pipe = os::make_terminal_pipe({terminal_.rows, terminal_.columns});
  }
  if (!pipe) pipe = os::make_pipe();
  os::set_nonblocking(pipe->reader.get());
  watch(sources_.insert(sources_.end(), {rank, stream, std::move(pipe->reader)}));
  return std::move(pipe->writer);
}

void RankOutput::watch(Place source) {
  source->readable = loop_.when_readable(source->reader.get(), [this, source] {
    if (!gatherer_.has_credit()) {
      source->readable.reset();
      paused_.push_back(source);
      return;
    }
    const Duration now = loop_.now();
    if (now - std::exchange(source->last_read, now) > chatter_rest) source->small_reads = 0;
    // A source that was quiet doesn't get ahead of what resting ones wrote before it.
    if (source->small_reads == 0) end_rest();
    const std::size_t count = read(source, false);
    if (count == 0) return;
    source->small_reads = count < busy_pipe ? source->small_reads + 1 : 1;
    if (source->small_reads > chatter_reads << source->idle_rests) rest(source);
  });
}

// A pipe can't be told to report only a good amount, and each report costs the rank more than its
// write. So a rank that chatters is left alone for a moment.
void RankOutput::rest(Place source) {
  source->readable.reset();
  source->small_reads = 1;
  if (resting_.empty()) rest_ = loop_.after(chatter_rest, [this] { end_rest(); });
  resting_.push_back(source);
}

void RankOutput::end_rest() {
  rest_.reset();
  for (const auto source : std::exchange(resting_, {})) {
    watch(source);
    source->last_read = loop_.now();
    if (!gatherer_.has_credit()) continue;
    // A rank that answers its input line by line gains nothing by a rest, and gets ever fewer.
    ++source->idle_rests;
    if (read(source, false) >= worth_a_rest) source->idle_rests = 0;
  }
}

void RankOutput::resume() {
  if (drained_) return loop_.post(lifetime_.guard([this] { drain_some(); }));
  for (const auto source : std::exchange(paused_, {})) watch(source);
}

std::size_t RankOutput::read(Place source, bool last) {
  std::array<char, os::wide_pipe> buffer;  // NOLINT(*-member-init): filling it would cost as much.
  const auto count = os::read_some(source->reader.get(), buffer.data(), buffer.size());
  if (count.value_or(0) == 0) {
    if (count || last) close(source);
    return 0;
  }
  if (*count >= busy_pipe && widened_ < most_widened && !std::exchange(source->widened, true)) {
    ++widened_;
    os::resize_pipe(source->reader.get());
  }
  gatherer_.take(source->rank, source->stream, {buffer.data(), *count});
  return *count;
}

void RankOutput::close(Place source) {
  gatherer_.end(source->rank, source->stream);
  sources_.erase(source);
  drained_bytes_ = 0;
}

void RankOutput::drain(std::function<void()> drained) {
  drained_ = std::move(drained);
  paused_.clear();
  resting_.clear();
  for (Source& source : sources_) source.readable.reset();
  drain_some();
}

void RankOutput::drain_some() {
  while (!sources_.empty() && gatherer_.has_credit()) {
    const std::size_t count = read(sources_.begin(), true);
    drained_bytes_ += count;
    if (drained_bytes_ > widest_pipe) close(sources_.begin());
  }
  if (sources_.empty() && drained_) std::exchange(drained_, nullptr)();
}

void RankOutput::close_all() {
  drained_ = nullptr;
  paused_.clear();
  resting_.clear();
  sources_.clear();
}

}  // namespace muster::agent
