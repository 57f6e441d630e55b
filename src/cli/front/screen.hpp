#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/scheduler.hpp"

// What commands show to people.
namespace muster::cli {

// Throws Error if stdout doesn't take it.
void print(std::string_view text);
// To stderr. While that has no room, signals end the process as they normally would.
void complain(std::string_view text);

// A line on stderr that is rewritten in place, if that is a terminal. The cursor stays before it.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(std::string_view text);
  void clear();

 private:
  bool shown_ = false;
};

// In columns. The first row is the heading.
std::string format_table(const std::vector<std::vector<std::string>>& rows);
std::string format_duration(Duration duration);  // "12.5 ms", "3.20 s", "1:02:03"
std::string format_bytes(std::uint64_t bytes);   // "12.5 MiB"

}  // namespace muster::cli
