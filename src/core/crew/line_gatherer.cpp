#include "core/crew/line_gatherer.hpp"

#include <cstring>

#include "base/limits.hpp"

namespace muster::core {
namespace {

// Long enough for a line that is written in pieces, short enough for a prompt.
constexpr std::chrono::milliseconds unfinished_patience{100};
// C's stdio writes to a pipe in blocks of this size. The line that a block ends in is no prompt,
// and its rest may be minutes away.
constexpr std::size_t stdio_buffer = 4096;

// Not rfind, which takes a byte at a time.
std::size_t size_of_whole_lines(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const auto* const last = static_cast<const char*>(::memrchr(bytes.data(), '\n', bytes.size()));
  return last == nullptr ? 0 : last + 1 - bytes.data();
}

}  // namespace

LineGatherer::LineGatherer(Messenger& messenger, const wire::Launch& launch)
    : messenger_(messenger),
      job_(launch.job),
      alone_(launch.plan.size() == 1),
      shows_unfinished_(!launch.spec.output.json && !launch.spec.output.dedup),
      labels_would_repeat_(!launch.spec.output.label.empty() && !alone_),
      announces_ends_(!launch.spec.output.stdout_file.empty() ||
                      !launch.spec.output.stderr_file.empty()),
      credit_(launch.window) {}

void LineGatherer::take(Rank rank, wire::Stream stream, std::string_view bytes) {
  const Source source{rank, stream};
  const std::size_t whole = size_of_whole_lines(bytes);
  if (whole > 0) {
    auto begun = unfinished_.extract(source);
    Bytes lines = begun ? std::move(begun.mapped().bytes) : Bytes();
    send(source, std::move(lines.append(bytes.substr(0, whole))));
  }
  if (whole == bytes.size()) return;

  Unfinished& line = unfinished_[source];
  line.bytes += bytes.substr(whole);
  if (labels_would_repeat_ && bytes.find('\r', whole) != std::string_view::npos)
    line.redrawn = true;
  if (line.bytes.size() > limits::line) {
    send_unfinished(source, line);
  } else if (!line.overdue) {
    line.cut_by_buffer = !alone_ && bytes.size() % stdio_buffer == 0;
    watch(source, line);
  }
}

void LineGatherer::end(Rank rank, wire::Stream stream) {
  const Source source{rank, stream};
  auto begun = unfinished_.extract(source);
  if (begun) send_unfinished(source, begun.mapped());
  if (begun || announces_ends_) send(source, {});
}

void LineGatherer::add_credit(std::uint64_t bytes) {
  const bool was_paused = !has_credit();
  credit_ += static_cast<std::int64_t>(bytes);
  if (!was_paused) return;
  for (auto& [source, line] : unfinished_) watch(source, line);
}

void LineGatherer::watch(Source source, Unfinished& line) {
  // A progress bar starts its line again and again anyway.
  if (!shows_unfinished_ || line.cut_by_buffer || (labels_would_repeat_ && !line.redrawn)) return;
  line.overdue = messenger_.scheduler().after(unfinished_patience, [this, source, &line] {
    // Without credit, the rest of the line may well be waiting in the pipe.
    if (has_credit()) send_unfinished(source, line);
  });
}

void LineGatherer::send_unfinished(Source source, Unfinished& line) {
  line.overdue.reset();
  if (!line.bytes.empty()) send(source, std::exchange(line.bytes, {}));
}

void LineGatherer::send(Source source, Bytes bytes) {
  credit_ -= static_cast<std::int64_t>(bytes.size() + wire::output_overhead);
  messenger_.router().send(
      {.from = {job_, source.first},
       .to = Name::head(),
       .tag = source.second == wire::Stream::out ? wire::stdout_tag : wire::stderr_tag,
       .payload = std::move(bytes)});
}

}  // namespace muster::core
