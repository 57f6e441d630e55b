#include "plan/host_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace muster::plan {
namespace {

constexpr std::size_t longest_pattern_name = 320;  // A DNS name and a user's.
constexpr std::size_t most_digits = 18;
constexpr std::string_view decimal_digits = "0123456789";

struct NumberRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t digits = 0;
};

// Some text, and the bracket that follows it, if any.
struct PatternPiece {
  std::string_view text;
  std::vector<NumberRange> ranges;
};

[[noreturn]] void bad_pattern(std::string_view pattern, std::string_view why) {
  throw UsageError(fmt::format("host list '{:.80}' {}", pattern, why));
}

std::vector<NumberRange> parse_bracket(std::string_view inside, std::string_view pattern) {
  std::vector<NumberRange> ranges;
  for (const std::string_view item : split(inside, ',')) {
    const auto dash = item.find('-');
    const std::string_view low = trim(item.substr(0, dash));
    const std::string_view high =
        dash == std::string_view::npos ? low : trim(item.substr(dash + 1));
    const auto first = parse_number<std::uint64_t>(low);
    const auto last = parse_number<std::uint64_t>(high);
    if (!first || !last || *last < *first || std::max(low.size(), high.size()) > most_digits) {
      bad_pattern(pattern,
                  fmt::format("has '{:.40}' where a rising range of numbers belongs", item));
    }
    ranges.push_back({*first, *last, low.size()});
  }
  return ranges;
}

std::vector<PatternPiece> parse_pattern(std::string_view pattern) {
  std::vector<PatternPiece> pieces;
  std::size_t length = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const auto open = rest.find('[');
    const auto close = rest.find(']');
    if ((open == std::string_view::npos) != (close == std::string_view::npos) || close < open) {
      bad_pattern(pattern, "has an unmatched bracket");
    }
    pieces.push_back({rest.substr(0, open), {}});
    length += pieces.back().text.size() + 1;
    if (length > longest_pattern_name) bad_pattern(pattern, "has a name that is too long");
    if (open == std::string_view::npos) break;
    pieces.back().ranges = parse_bracket(rest.substr(open + 1, close - open - 1), pattern);
    rest.remove_prefix(close + 1);
  }
  return pieces;
}

// Stops counting just past the limit.
std::uint64_t count_names(const std::vector<PatternPiece>& pieces) {
  constexpr std::uint64_t too_many = limits::hosts + 1;
  std::uint64_t total = 1;
  for (const PatternPiece& piece : pieces) {
    std::uint64_t choices = piece.ranges.empty() ? 1 : 0;
    for (const NumberRange& range : piece.ranges) {
      choices = std::min(too_many, choices + range.last - range.first + 1);
    }
    total = std::min(too_many, total * choices);
  }
  return total;
}

void write_names(const std::vector<PatternPiece>& pieces, std::size_t next, std::string start,
                 std::vector<std::string>& names) {
  if (next < pieces.size()) start += pieces[next].text;
  if (next == pieces.size() || pieces[next].ranges.empty()) {
    names.push_back(std::move(start));
    return;
  }
  for (const NumberRange& range : pieces[next].ranges) {
    for (std::uint64_t number = range.first; number <= range.last; ++number) {
      write_names(pieces, next + 1, fmt::format("{}{:0{}}", start, number, range.digits), names);
    }
  }
}

// A name, cut around its last number.
struct NumberedName {
  std::string_view prefix;
  std::string_view digits;
  std::string_view suffix;

  explicit NumberedName(std::string_view name) : prefix(name) {
    // "gpu07.rack2.example" counts in its first label.
    auto last = name.substr(0, name.find('.')).find_last_of(decimal_digits);
    if (last == std::string_view::npos || decimal_digits.find(name[0]) != std::string_view::npos) {
      last = name.find_last_of(decimal_digits);
    }
    if (last == std::string_view::npos) return;
    const auto first = name.find_last_not_of(decimal_digits, last) + 1;
    if (last + 1 - first > most_digits) return;
    prefix = name.substr(0, first);
    digits = name.substr(first, last + 1 - first);
    suffix = name.substr(last + 1);
  }

  [[nodiscard]] bool is_like(const NumberedName& other) const {
    return !digits.empty() && !other.digits.empty() && prefix == other.prefix &&
           suffix == other.suffix;
  }
};

// The digits of a run of like names, as "01-03,7".
std::string compress_numbers(const std::vector<std::string_view>& numbers) {
  std::string out;
  for (std::size_t first = 0, end = 0; first < numbers.size(); first = end) {
    std::uint64_t next = parse_number<std::uint64_t>(numbers[first]).value_or(0) + 1;
    end = first + 1;
    while (end < numbers.size() &&
           numbers[end] == fmt::format("{:0{}}", next++, numbers[first].size())) {
      ++end;
    }
    out.append(out.empty() ? "" : ",").append(numbers[first]);
    if (end > first + 1) out.append("-").append(numbers[end - 1]);
  }
  return out;
}

}  // namespace

std::vector<std::string_view> split_hosts(std::string_view list) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  bool inside = false;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at == list.size() || (list[at] == ',' && !inside)) {
      const std::string_view item = trim(list.substr(start, at - start));
      if (!item.empty()) items.push_back(item);
      start = at + 1;
    } else if (list[at] == '[' || list[at] == ']') {
      inside = list[at] == '[';
    }
  }
  return items;
}

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view pattern : split_hosts(list)) {
    const auto pieces = parse_pattern(pattern);
    if (names.size() + count_names(pieces) > limits::hosts) {
      bad_pattern(list, fmt::format("is past the limit of {} hosts", limits::hosts));
    }
    write_names(pieces, 0, "", names);
  }
  return names;
}

std::string compress_hosts(const std::vector<std::string_view>& names) {
  std::string out;
  for (std::size_t first = 0, end = 0; first < names.size(); first = end) {
    const NumberedName leader(names[first]);
    std::vector<std::string_view> numbers{leader.digits};
    for (end = first + 1; end < names.size(); ++end) {
      const NumberedName next(names[end]);
      if (!leader.is_like(next)) break;
      numbers.push_back(next.digits);
    }
    if (first > 0) out += ',';
    if (numbers.size() == 1) {
      out += names[first];
    } else {
      out += fmt::format("{}[{}]{}", leader.prefix, compress_numbers(numbers), leader.suffix);
    }
  }
  return out;
}

std::string_view short_host_name(std::string_view name) {
  const std::string_view label = name.substr(0, name.find('.'));
  return label.find_first_not_of(decimal_digits) == std::string_view::npos ? name : label;
}

}  // namespace muster::plan
