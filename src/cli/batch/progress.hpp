#pragma once

#include <map>
#include <string>

#include "base/scheduler.hpp"
#include "cli/batch/batch_file.hpp"

namespace muster::cli {

// How far a batch has come, in words.
class BatchProgress {
 public:
  // `skipped` of the jobs were done in an earlier run.
  BatchProgress(std::string file, std::size_t jobs, std::size_t skipped)
      : file_(std::move(file)), jobs_(jobs), skipped_(skipped) {}

  void count(const BatchJob& job, int status);
  [[nodiscard]] bool all_succeeded() const { return skipped_ + succeeded_ == jobs_; }
  [[nodiscard]] std::string place(const BatchJob& job) const;  // "file:line"
  [[nodiscard]] std::string bar(Duration elapsed) const;
  [[nodiscard]] std::string summary(Duration elapsed) const;

 private:
  std::string file_;
  std::size_t jobs_;
  std::size_t skipped_;
  std::size_t succeeded_ = 0;
  std::size_t failed_ = 0;
  std::map<std::size_t, std::string> first_failures_;  // By line.
};

}  // namespace muster::cli
