#include "agent/ranks/rank_output.hpp"

#include <fcntl.h>

#include <array>

#include "os/terminal.hpp"

namespace muster::agent {
namespace {

constexpr std::size_t default_pipe = std::size_t{64} << 10;
// Busy pipes are widened, to save wake-ups. Only so many: a user's pipes share a budget.
constexpr int wide_pipe = 256 << 10;
constexpr std::size_t most_widened = 32;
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
    if (gatherer_.has_credit()) {
      read(source, false);
    } else {
      source->readable.reset();
      paused_.push_back(source);
    }
  });
}

void RankOutput::resume() {
  if (drained_) return loop_.post(lifetime_.guard([this] { drain_some(); }));
  for (const auto source : std::exchange(paused_, {})) watch(source);
}

std::size_t RankOutput::read(Place source, bool last) {
  std::array<char, wide_pipe> buffer;  // NOLINT(*-member-init): filling it would cost as much.
  const auto count = os::read_some(source->reader.get(), buffer.data(), buffer.size());
  if (count.value_or(0) == 0) {
    if (count || last) close(source);
    return 0;
  }
  if (*count >= default_pipe && widened_ < most_widened && !std::exchange(source->widened, true)) {
    ++widened_;
    ::fcntl(source->reader.get(), F_SETPIPE_SZ, wide_pipe);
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
  sources_.clear();
}

}  // namespace muster::agent
