#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Files that people write: hostfiles, rankfiles, files of arguments.
namespace muster {

// Visits each line that is neither blank nor a comment, trimmed, with its number from 1. Takes a
// byte-order mark, UTF-16 that has one, and any line ends. A UsageError from `visit` is thrown on
// with "name:line: " in front.
void for_each_line(std::string_view text, std::string_view name,
                   const std::function<void(std::string_view line, std::size_t number)>& visit);

// Splits as a shell does, with quotes, backslashes and comments, and expands nothing. Throws
// UsageError for an open quote.
std::vector<std::string> split_words(std::string_view line);

// The words, quoted where needed so that split_words or a POSIX shell gives them back.
std::string quote_words(const std::vector<std::string>& words);

}  // namespace muster
