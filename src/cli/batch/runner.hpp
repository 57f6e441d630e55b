#pragma once

#include <deque>
#include <map>
#include <optional>

#include "cli/batch/batch_log.hpp"
#include "cli/batch/progress.hpp"
#include "cli/front/head_link.hpp"
#include "cli/front/screen.hpp"
#include "wire/client.hpp"

namespace muster::cli {

// Keeps a pool supplied with a batch's jobs, and takes note of how each ends.
class BatchRunner {
 public:
  struct Rules {
    unsigned retries = 0;
    std::optional<wire::Milliseconds> timeout;  // For lines that have none.
    std::string output_folder;                  // Empty: the batch's own streams.
    Surroundings surroundings;
  };

  // `log` may be null.
  BatchRunner(HeadLink& link, Rules rules, BatchProgress& progress, BatchLog* log);

  // Until all have ended, or the batch is stopped. `slots` are the pool's.
  void run(const std::vector<const BatchJob*>& jobs, std::size_t slots);
  // A signal that ends jobs also stops the batch.
  void signal(int signal);

  // The status that the batch was stopped with, if it was.
  [[nodiscard]] std::optional<int> stopped() const { return stopped_; }
  [[nodiscard]] const std::optional<Failure>& pool_failure() const { return pool_failure_; }

 private:
  struct Attempt {
    const BatchJob* job = nullptr;
    unsigned number = 1;
    std::optional<Duration> started;
  };

  void submit(Attempt attempt);
  [[nodiscard]] std::string output_file(const BatchJob& job, const char* suffix) const;
  std::shared_ptr<link::Descriptors> streams_for(const Attempt& attempt);
  void ended(const Attempt& attempt, const wire::Outcome& outcome);
  void draw();

  HeadLink& link_;
  Rules rules_;
  BatchProgress& progress_;
  BatchLog* log_;
  wire::Submit blank_;
  std::shared_ptr<link::Descriptors> own_streams_;
  Duration began_;
  std::deque<Attempt> waiting_;
  std::map<std::uint64_t, Attempt> submitted_;  // By ticket.
  std::uint64_t last_ticket_ = 0;
  std::optional<int> stopped_;
  std::optional<Failure> pool_failure_;
  StatusLine line_;
  Handle starts_;
  Handle next_drawing_;
  Lifetime lifetime_;
};

}  // namespace muster::cli
