#include "cli/duration.hpp"

#include <fmt/core.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::cli {

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 4> units{
      {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}}};
  constexpr std::array<double, 4> clock_fields{1, 60, 3600, 86400};
  constexpr double longest = 1e9;
  std::string_view number = trim(text);
  double scale = 1;
  for (const auto& [suffix, seconds] : units) {
    if (!number.ends_with(suffix)) continue;
    number.remove_suffix(suffix.size());
    scale = seconds;
    break;
  }
  const auto fields = split(number, ':');
  double seconds = 0;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const auto value = parse_real(fields[fields.size() - 1 - field]);
    if (!value || !(*value >= 0 && *value <= longest) || field >= clock_fields.size()) {
      throw UsageError(fmt::format("'{:.80}' is not a time such as 30, 0.5, 10m or 1:30:00", text));
    }
    seconds += *value * clock_fields.at(field) * scale;
  }
  // By way of microseconds, or the error in 1.1 would round up to 1101 ms.
  const std::chrono::duration<double> time(std::min(seconds, longest));
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::round<std::chrono::microseconds>(time));
}

}  // namespace muster::cli
