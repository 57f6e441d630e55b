#include "cli/batch/runner.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <ranges>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/front/submission.hpp"
#include "core/head/verdict.hpp"
#include "os/files.hpp"

namespace muster::cli {

BatchRunner::BatchRunner(HeadLink& link, Rules rules, BatchProgress& progress, BatchLog* log)
    : link_(link),
      rules_(std::move(rules)),
      progress_(progress),
      log_(log),
      blank_(blank_submission()),
      own_streams_(own_streams()),
      began_(link.loop().now()),
      starts_(link.messenger().on<wire::JobStarted>([this](Name, const wire::JobStarted& started) {
        const auto attempt = submitted_.find(started.ticket);
        if (attempt != submitted_.end()) attempt->second.started = link_.loop().now();
      })) {
  blank_.terminal.status_line = blank_.terminal.err;
  if (blank_.terminal.err) draw();
  if (!rules_.output_folder.empty()) blank_.terminal = {};
}

void BatchRunner::run(const std::vector<const BatchJob*>& jobs, std::size_t slots) {
  // Enough that a free slot never waits for this process, and that there is some to backfill with.
  const std::size_t ahead = slots + 16;
  for (const BatchJob* job : jobs) waiting_.push_back({job});
  while (!pool_failure_ && (!submitted_.empty() || (!stopped_ && !waiting_.empty()))) {
    if (stopped_ || waiting_.empty() || submitted_.size() >= ahead) {
      link_.loop().run_once();
      continue;
    }
    const Attempt attempt = waiting_.front();
    waiting_.pop_front();
    try {
      submit(attempt);
    } catch (const Error& error) {
      ended(attempt, {error.status(), fmt::format("muster: {}\n", error.what())});
    }
  }
  next_drawing_.reset();
  line_.clear();
}

void BatchRunner::signal(int signal) {
  if (core::ends_job(signal) && !stopped_) stopped_ = status::signal_base + signal;
  // The last first, so that none starts in the room that another has just left.
  for (const auto& [ticket, attempt] : std::views::reverse(submitted_)) {
    link_.messenger().send(Name::head(), wire::ClientSignal{ticket, signal});
  }
}

void BatchRunner::submit(Attempt attempt) {
  wire::Submit submit = blank_;
  submit.spec = parse_batch_job(split_words(attempt.job->command), rules_.surroundings);
  if (!submit.spec.timeout) submit.spec.timeout = rules_.timeout;
  auto streams = streams_for(attempt);
  submit.ticket = ++last_ticket_;
  submitted_[submit.ticket] = attempt;
  link_.messenger().request(
      Name::head(), submit,
      lifetime_.guard([this, ticket = submit.ticket](const Result<wire::Outcome>& outcome) {
        const Attempt over = submitted_.extract(ticket).mapped();
        if (outcome) return ended(over, *outcome);
        if (!pool_failure_) pool_failure_ = outcome.failure();
      }),
      std::move(streams));
}

std::string BatchRunner::output_file(const BatchJob& job, const char* suffix) const {
  return fmt::format("{}/{}.{}", rules_.output_folder, job.line, suffix);
}

std::shared_ptr<link::Descriptors> BatchRunner::streams_for(const Attempt& attempt) {
  if (rules_.output_folder.empty()) return own_streams_;
  const int flags = O_APPEND | (attempt.number == 1 ? O_TRUNC : 0);
  auto streams = std::make_shared<link::Descriptors>();
  streams->fds.push_back(os::Fd::copy_of(own_streams_->fds[0].get()));
  streams->fds.push_back(os::open_for_writing(output_file(*attempt.job, "out"), flags));
  streams->fds.push_back(os::open_for_writing(output_file(*attempt.job, "err"), flags));
  return streams;
}

void BatchRunner::ended(const Attempt& attempt, const wire::Outcome& outcome) {
  const BatchJob& job = *attempt.job;
  if (outcome.reader_left && !stopped_) {
    stopped_ = status::signal_base + SIGPIPE;
    signal(SIGTERM);
  }
  if (stopped_ && !attempt.started && outcome.status != 0) return;
  const Duration now = link_.loop().now();
  if (log_ != nullptr) {
    log_->add(job, attempt.number, outcome.status, now - attempt.started.value_or(now));
  }
  if (!outcome.report.empty() && !outcome.output_stalled) {
    constexpr std::string_view speaker = "muster: ";
    std::string report = outcome.report;
    report.insert(report.find(speaker) + speaker.size(), progress_.place(job) + ": ");
    line_.clear();
    complain(report);
  }
  if (outcome.status != 0 && attempt.started && attempt.number <= rules_.retries && !stopped_) {
    waiting_.push_front({&job, attempt.number + 1});
  } else {
    progress_.count(job, outcome.status);
  }
}

void BatchRunner::draw() {
  line_.show(progress_.bar(link_.loop().now() - began_));
  next_drawing_ = link_.loop().after(std::chrono::milliseconds(200), [this] { draw(); });
}

}  // namespace muster::cli
