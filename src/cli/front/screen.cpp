#include "cli/front/screen.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "os/signals.hpp"
#include "os/terminal.hpp"

namespace muster::cli {

void print(std::string_view text) {
  if (!os::write_all(STDOUT_FILENO, text)) os::throw_errno("cannot write to stdout");
}

void complain(std::string_view text) {
  if (text.empty()) return;
  std::optional<os::SignalMask> unblocked;
  if (!os::has_room(STDERR_FILENO)) {
    unblocked.emplace(SIG_UNBLOCK, std::vector{SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  }
  os::write_all(STDERR_FILENO, text);
}

void StatusLine::show(std::string_view text) {
  const auto size = os::window_size(STDERR_FILENO);
  if (!size || os::in_background(STDERR_FILENO) || !os::has_room(STDERR_FILENO)) return;
  shown_ = true;
  const std::size_t width = size->columns > 0 ? size->columns - 1 : 79;
  os::write_all(STDERR_FILENO, fmt::format("\r{}\033[K\r", text.substr(0, width)));
}

void StatusLine::clear() {
  if (std::exchange(shown_, false)) complain("\033[K");
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text.append(row[column]).append(widths[column] - row[column].size() + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_duration(Duration duration) {
  const double seconds = to_seconds(duration);
  if (seconds < 1) return fmt::format("{:.1f} ms", seconds * 1000);
  if (seconds < 60) return fmt::format("{:.2f} s", seconds);
  const auto whole = std::chrono::duration_cast<std::chrono::seconds>(duration).count();
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string format_bytes(std::uint64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.2f} GiB", mebibytes / 1024);
}

}  // namespace muster::cli
