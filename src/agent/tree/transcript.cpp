#include "agent/tree/transcript.hpp"

#include <array>

#include "base/text.hpp"

namespace muster::agent {

Transcript::Transcript(os::Loop& loop, os::Fd pipe, Filter filter)
    : pipe_(std::move(pipe)),
      filter_(std::move(filter)),
      watch_(loop.when_readable(pipe_.get(), [this] { read(); })) {
  os::set_nonblocking(pipe_.get());
}

bool Transcript::read() {
  constexpr std::size_t longest_line = 1000;
  std::array<char, 4096> buffer{};
  const auto count = os::read_some(pipe_.get(), buffer.data(), buffer.size());
  if (count == 0U) watch_.reset();
  for (const char letter : std::string_view(buffer.data(), count.value_or(0))) {
    if (letter == '\n') {
      end_line();
    } else if (partial_.size() < longest_line) {
      partial_ += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return count.value_or(0) > 0;
}

void Transcript::end_line() {
  constexpr std::size_t most_lines = 3;
  const std::string whole = std::exchange(partial_, {});
  const std::string_view line = trim(whole);
  if (line.empty() || (filter_ && filter_(line))) return;
  lines_.emplace_back(line);
  if (lines_.size() > most_lines) lines_.pop_front();
}

std::string Transcript::take() {
  // A pipe's worth: whoever still writes to it must not hold us here.
  for (int round = 0; round < 16 && watch_ && read(); ++round) {
  }
  end_line();
  const std::vector<std::string> lines(lines_.begin(), lines_.end());
  lines_.clear();
  return join(lines, "; ");
}

}  // namespace muster::agent
