#include "cli/options/table.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::cli {
namespace {

bool has_name(const Option& option, std::string_view name) {
  for (std::string_view rest = option.names; !rest.empty(); rest = cut(rest, ' ').second) {
    if (without_dashes(cut(rest, ' ').first) == name) return true;
  }
  return false;
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] =
          std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view without_dashes(std::string_view name) {
  return name.substr(name.starts_with("--") ? 2 : 1);
}

std::span<const Topic* const> topics() {
  static constexpr std::array all{
      &program_topic,    &environment_topic, &parameter_topic, &host_topic,   &placement_topic,
      &inspection_topic, &output_topic,      &control_topic,   &start_topic,  &names_topic,
      &help_topic,       &older_topic,       &accepted_topic,  &refused_topic};
  return all;
}

FoundOption find_option(std::string_view name) {
  for (const Topic* topic : topics()) {
    for (const Option& option : topic->options) {
      if (has_name(option, name)) return {topic, &option};
    }
  }
  return {};
}

void apply_option(Draft& draft, std::string_view name, std::string_view value) {
  const Option* const option = find_option(name).option;
  if (option == nullptr || option->apply == nullptr) {
    throw Error("the table has no option " + std::string(name));
  }
  option->apply(draft, {value, {}});
}

std::string_view nearest_option(std::string_view name) {
  constexpr std::size_t longest = 64;
  const std::string typed = lower_case(name.substr(0, longest));
  std::string_view best;
  std::size_t least = 2 + typed.size() / 3;
  for (const Topic* topic : topics()) {
    if (topic->fate == Topic::Fate::refused) continue;
    for (const Option& option : topic->options) {
      for (const std::string_view spelling : split(option.names, ' ')) {
        const std::string_view known = without_dashes(spelling);
        const bool shortened = typed.size() > 2 && known.starts_with(typed);
        const std::size_t distance = shortened ? 1 : edit_distance(typed, known);
        if (distance >= least || distance >= std::max(typed.size(), known.size())) continue;
        least = distance;
        best = spelling;
      }
    }
  }
  return best;
}

}  // namespace muster::cli
