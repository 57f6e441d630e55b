#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/scheduler.hpp"
#include "cli/batch/batch_file.hpp"
#include "os/fd.hpp"

// The format is in docs/pools.md. Every later release must be able to read it.
namespace muster::cli {

// What a log says of the latest run and of its resumptions.
struct BatchHistory {
  std::set<std::pair<std::string, std::uint32_t>> succeeded;  // Command, as JSON, and repeat.
  std::size_t whole_bytes = 0;  // What follows is a record that was torn as it was written.

  [[nodiscard]] bool has_succeeded(const BatchJob& job) const;
};

// Throws UsageError, with "name:line: " in front.
BatchHistory parse_batch_log(std::string_view text, std::string_view name);

// A log that one batch at a time adds to.
class BatchLog {
 public:
  // Throws UsageError if the file holds anything but a log, or is in use.
  explicit BatchLog(std::string path);

  [[nodiscard]] const BatchHistory& history() const { return history_; }
  // These throw Error.
  void begin(const std::string& batch_file, std::size_t jobs, bool resumed);
  void add(const BatchJob& job, unsigned attempt, int status, Duration took);

 private:
  void append(const std::string& record);

  std::string path_;
  os::Fd file_;
  BatchHistory history_;
};

}  // namespace muster::cli
