#include "cli/options/draft.hpp"

#include <fmt/core.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace muster::cli {

Environment Draft::variables_matching(std::string_view name) const {
  const bool wild = name.ends_with('*');
  if (wild) name.remove_suffix(1);
  const Environment& all = surroundings.environment;
  Environment found;
  for (auto entry = all.lower_bound(name);
       entry != all.end() && (wild ? entry->first.starts_with(name) : entry->first == name);
       ++entry) {
    found.insert(*entry);
  }
  return found;
}

std::string Draft::absolute(std::string_view path) const {
  if (path.empty()) throw UsageError("the name is empty");
  if (path.starts_with('/')) return std::string(path);
  if (path == ".") return surroundings.directory;
  if (path.starts_with("./")) path.remove_prefix(2);
  return fmt::format("{}/{}", surroundings.directory == "/" ? "" : surroundings.directory, path);
}

std::string Draft::read_file(const std::string& path) const {
  return os::read_file(absolute(path));
}

wire::Milliseconds parse_duration(std::string_view text) {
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
    const auto value = parse_number<double>(fields[fields.size() - 1 - field]);
    if (!value || !(*value >= 0 && *value <= longest) || field >= clock_fields.size()) {
      throw UsageError(fmt::format("'{:.80}' is not a time such as 30, 0.5, 10m or 1:30:00", text));
    }
    seconds += *value * clock_fields.at(field) * scale;
  }
  // By way of microseconds, or the error in 1.1 would round up to 1101 ms.
  const std::chrono::duration<double> time(std::min(seconds, longest));
  return std::chrono::ceil<wire::Milliseconds>(std::chrono::round<std::chrono::microseconds>(time));
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (const std::string_view item : split(text, separator)) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

}  // namespace muster::cli
