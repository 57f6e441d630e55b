#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/job.hpp"

namespace muster::core {

// How likely a failure is to be only the effect of another. A dying process closes its sockets
// before it can be waited for, so a peer that misses it may be heard of first.
enum class Doubt : std::uint8_t {
  none,  // Nobody is killed, or crashes, or loses its host for want of a peer.
  some,  // An exit, or SIGABRT or SIGPIPE.
  much,  // MPI_Abort, which is how an MPI itself answers the loss of a peer.
};

// What went wrong with some ranks of one host.
struct Complaint {
  std::string program;  // With the job's name, if it was spawned.
  std::string cause;
  IdSet ranks;
  std::string host;
  std::int32_t pid = 0;
  Doubt doubt = Doubt::none;
};

// "exited with status 3", and the like.
std::string describe_end(const wire::RankEnd& end);
int status_of(const wire::RankEnd& end);
Doubt doubt_of(const wire::RankEnd& end);
// Whether a signal to the caller asks for the job's end.
bool ends_job(int signal);

// A job's exit status and its one report. The first status stands, unless it is in doubt.
class Verdict {
 public:
  void blame(int status, const Complaint& complaint);
  // For a failure that was under way when the first was heard of. If it is the less doubtful, it
  // takes the first one's place, and the answer is true.
  bool put_first(int status, const Complaint& complaint);
  // Adds the ranks to a complaint that says the same, if there is one.
  bool join(const Complaint& complaint);
  // A failure that is no rank's. The text, if any, is a line of the report.
  void declare(int status, std::string text);
  // Whole lines, to end the report with.
  void add_detail(const std::string& lines) { details_ += lines; }
  void overrule(int status) {
    status_ = status;
    doubt_ = Doubt::none;
  }

  [[nodiscard]] std::optional<int> status() const { return status_; }
  [[nodiscard]] std::string report() const;

 private:
  struct Entry {
    Complaint first;  // With no ranks, `cause` is the whole line.
    std::vector<std::string> hosts;
    bool more_hosts = false;
  };

  std::optional<int> status_;
  Doubt doubt_ = Doubt::none;
  std::vector<Entry> entries_;
  std::size_t left_out_ = 0;
  std::string details_;
};

}  // namespace muster::core
