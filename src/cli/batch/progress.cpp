#include "cli/batch/progress.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/front/screen.hpp"

namespace muster::cli {

void BatchProgress::count(const BatchJob& job, int status) {
  constexpr std::size_t most_listed = 20;
  ++(status == 0 ? succeeded_ : failed_);
  if (status == 0) return;
  first_failures_[job.line] = fmt::format("  {}: status {}: {}\n", place(job), status, job.command);
  if (first_failures_.size() > most_listed) first_failures_.erase(std::prev(first_failures_.end()));
}

std::string BatchProgress::place(const BatchJob& job) const {
  return fmt::format("{}:{}", file_, job.line);
}

std::string BatchProgress::bar(Duration elapsed) const {
  constexpr std::size_t width = 24;
  const std::size_t ended = succeeded_ + failed_;
  const std::size_t done = skipped_ + ended;
  const std::size_t filled = width * done / std::max<std::size_t>(jobs_, 1);
  std::string text = fmt::format("[{}{}] {}/{}", std::string(filled, '#'),
                                 std::string(width - filled, '.'), done, jobs_);
  if (failed_ > 0) text += fmt::format(", {} failed", failed_);
  if (ended > 0)
    text += fmt::format(", {} left", format_duration(elapsed / ended * (jobs_ - done)));
  return text;
}

std::string BatchProgress::summary(Duration elapsed) const {
  std::string text =
      fmt::format("muster: {} in {}: {} succeeded, {} failed", count_of(jobs_, "job"),
                  format_duration(elapsed), succeeded_, failed_);
  if (skipped_ > 0) text += fmt::format(", {} done before", skipped_);
  const std::size_t left = jobs_ - skipped_ - succeeded_ - failed_;
  if (left > 0) text += fmt::format(", {} unfinished", left);
  text += '\n';
  for (const auto& [line, failure] : first_failures_) text += failure;
  if (failed_ > first_failures_.size()) {
    text += fmt::format("  and {} more\n", failed_ - first_failures_.size());
  }
  return text;
}

}  // namespace muster::cli
