#include "base/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <locale>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

// What Windows tools write when asked for "Unicode".
std::string from_utf16(std::string_view text, std::string_view name) {
  const std::size_t low = text[0] == '\xFF' ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < text.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(text[at + low]) |
                                   static_cast<unsigned char>(text[at + 1 - low]) << 8);
  }
  using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;
  std::u8string bytes(units.size() * 3, u8'\0');
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  const auto result = std::use_facet<Converter>(std::locale::classic())
                          .out(state, units.data(), units.data() + units.size(), read, bytes.data(),
                               bytes.data() + bytes.size(), written);
  if (result != Converter::ok || text.size() % 2 != 0) {
    throw UsageError(fmt::format("{}: the file is damaged UTF-16", name));
  }
  return {bytes.data(), written};
}

// Appends the quoted text that starts at `open`, and returns where its closing quote is.
std::size_t read_quoted(std::string_view line, std::size_t open, std::string& word) {
  constexpr std::string_view escapable = "\"\\$`";
  for (std::size_t at = open + 1; at < line.size(); ++at) {
    if (line[at] == line[open]) return at;
    if (line[open] == '"' && line[at] == '\\' && at + 1 < line.size() &&
        escapable.find(line[at + 1]) != std::string_view::npos) {
      ++at;
    }
    word += line[at];
  }
  throw UsageError(fmt::format("a {} is never closed", line[open]));
}

}  // namespace

void for_each_line(std::string_view text, std::string_view name,
                   const std::function<void(std::string_view, std::size_t)>& visit) {
  std::string converted;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    converted = from_utf16(text, name);
    text = converted;
  }
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto* const end =
        std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
    std::string_view line(text.begin(), end);
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.size(), text.starts_with("\r\n") ? 2 : 1));
    // On any line, since such files get concatenated.
    if (line.starts_with(utf8_mark)) line.remove_prefix(utf8_mark.size());
    line = trim(line);
    if (line.empty() || line.front() == '#') continue;
    try {
      if (line.find('\0') != std::string_view::npos) throw UsageError("this is not a text file");
      visit(line, number);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}:{}: {}", name, number, error.what()));
    }
  }
}

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool between = true;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
      between = true;
      continue;
    }
    if (between && c == '#') break;
    if (between) words.emplace_back();
    between = false;
    if (c == '\'' || c == '"') {
      at = read_quoted(line, at, words.back());
    } else if (c != '\\') {
      words.back() += c;
    } else if (++at < line.size()) {
      words.back() += line[at];
    } else {
      throw UsageError("the line ends in a backslash; lines can't be continued");
    }
  }
  return words;
}

std::string quote_words(const std::vector<std::string>& words) {
  constexpr std::string_view plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=/.,:@%";
  std::string out;
  for (const std::string& word : words) {
    if (!out.empty()) out += ' ';
    if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) {
      out += word;
      continue;
    }
    out.append("'").append(replace_all(word, '\'', "'\\''")).append("'");
  }
  return out;
}

}  // namespace muster
