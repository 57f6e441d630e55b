#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/job.hpp"

namespace muster::core {

// What went wrong with some ranks of one host.
struct Complaint {
  std::string program;  // With the job's name, if it was spawned.
  std::string cause;
  IdSet ranks;
  std::string host;
  std::int32_t pid = 0;
};

// "exited with status 3", and the like.
std::string describe_end(const wire::RankEnd& end);
int status_of(const wire::RankEnd& end);
// Whether a signal to the caller asks for the job's end.
bool ends_job(int signal);

// A job's exit status and its one report. The first status stands.
class Verdict {
 public:
  void blame(int status, const Complaint& complaint);
  // Adds the ranks to a complaint that says the same, if there is one.
  bool join(const Complaint& complaint);
  // A failure that is no rank's. The text, if any, is a line of the report.
  void declare(int status, std::string text);
  // Whole lines, to end the report with.
  void add_detail(const std::string& lines) { details_ += lines; }
  void overrule(int status) { status_ = status; }

  [[nodiscard]] std::optional<int> status() const { return status_; }
  [[nodiscard]] std::string report() const;

 private:
  struct Entry {
    Complaint first;  // With no ranks, `cause` is the whole line.
    std::vector<std::string> hosts;
    bool more_hosts = false;
  };

  std::optional<int> status_;
  std::vector<Entry> entries_;
  std::size_t left_out_ = 0;
  std::string details_;
};

}  // namespace muster::core
