#pragma once

#include <charconv>
#include <chrono>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

// Keeps empty pieces, so "" gives one.
std::vector<std::string_view> split(std::string_view text, char separator);
// The items of "a,b", trimmed and without empty ones.
std::vector<std::string> split_list(std::string_view text, char separator = ',');
// "key=value" in two. Without the separator, the second is empty.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, char from, std::string_view to);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
// "1 host", "2 hosts"
std::string count_of(std::size_t count, std::string_view noun);

double to_seconds(std::chrono::microseconds time);
// "0.25 s"
std::string format_seconds(std::chrono::microseconds time);
// "exited with status 3", or "died of signal 11 (SIGSEGV)" if there is a signal.
std::string describe_exit(int code, int signal);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);

// The whole text as a decimal number, or nothing.
template <std::integral Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}
std::optional<double> parse_real(std::string_view text);

}  // namespace muster
