#include "core/output/outlet.hpp"

#include <algorithm>

#include "core/output/format.hpp"

namespace muster::core {
namespace {

constexpr std::chrono::seconds turn_limit{1};

}  // namespace

void Outlet::take(Piece piece) {
  if (may_show(piece)) {
    show(std::move(piece));
    show_waiting();
    return;
  }
  waiting_bytes_ += piece.bytes.size() + wire::output_overhead;
  waiting_.push_back(std::move(piece));
  if (waiting_bytes_ > waiting_.back().window / 2) {
    flush();
  } else if (!patience_) {
    patience_ = scheduler_.after(turn_limit, [this] { flush(); });
  }
}

// A rank's two streams don't wait for each other: a prompt and its error belong together.
bool Outlet::may_show(const Piece& piece) const {
  return !speaker_ || speaker_->first == piece.writer;
}

void Outlet::flush() {
  while (!waiting_.empty()) {
    // Take the turn from the speaker; show() ends its line if it has a label.
    speaker_.reset();
    show_waiting();
  }
}

void Outlet::show_waiting() {
  for (;;) {
    const auto next =
        std::ranges::find_if(waiting_, [this](const Piece& piece) { return may_show(piece); });
    if (next == waiting_.end()) break;
    Piece piece = std::move(*next);
    waiting_.erase(next);
    waiting_bytes_ -= piece.bytes.size() + wire::output_overhead;
    show(std::move(piece));
  }
  if (waiting_.empty()) patience_.reset();
}

void Outlet::show(Piece piece) {
  const Source source{piece.writer, piece.stream};
  const bool continued = speaker_ == source;
  const bool ended = piece.bytes.empty();
  const bool notice = piece.writer.job == Name::agents;
  Bytes out;
  // Unlabelled output stays byte for byte what the ranks wrote.
  if (mid_line_ && (ended ? continued && labelled_ : !continued && (labelled_ || notice))) {
    out += '\n';
  }
  if (!piece.label.empty()) {
    out.reserve(piece.bytes.size() + (piece.bytes.size() / 2) + piece.label.size());
    append_labelled(out, piece.label, piece.bytes, continued);
  } else {
    out = std::move(piece.bytes.insert(0, out));
  }

  if (!out.empty()) mid_line_ = out.back() != '\n';
  if (!ended) {
    speaker_ = mid_line_ ? std::optional(source) : std::nullopt;
    labelled_ = !piece.label.empty();
  } else if (continued) {
    speaker_.reset();
  }
  write_(std::move(out), std::move(piece.receipt));
}

}  // namespace muster::core
