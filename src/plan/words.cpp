#include "plan/words.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::plan {

std::uint32_t parse_count(std::string_view text, std::uint32_t least, std::uint32_t most) {
  const auto count = parse_number<std::uint32_t>(trim(text));
  if (!count || *count < least || *count > most) {
    throw UsageError(fmt::format("'{:.80}' is not a number from {} to {}", text, least, most));
  }
  return *count;
}

IdSet parse_ids(std::string_view text) {
  auto ids = IdSet::parse(text);
  if (!ids || ids->empty()) {
    throw UsageError(fmt::format("'{:.80}' is not a list of numbers such as 0-3,7", text));
  }
  return std::move(*ids);
}

bool parse_truth(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (const auto number = parse_number<int>(word)) return *number != 0;
  for (const char* yes : {"true", "t", "yes", "y", "on", "enabled"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "f", "no", "n", "off", "disabled"}) {
    if (word == no) return false;
  }
  throw UsageError(fmt::format("'{:.80}' is neither true nor false", text));
}

}  // namespace muster::plan
