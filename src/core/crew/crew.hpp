#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/crew/line_gatherer.hpp"
#include "wire/wire_up.hpp"

namespace muster::core {

class Crew;

// The processes of one job on one host. They report to their Crew, and never from inside a call
// that it makes.
class Ranks {
 public:
  virtual ~Ranks() = default;

  // The local ranks that have exited, or are on their way out.
  [[nodiscard]] virtual IdSet dying() const = 0;
  virtual void signal(int signal, bool ending) = 0;
  virtual void resume_output() = 0;
  virtual void feed(Bytes input) = 0;  // No bytes: the end.
  virtual void peers_failed(const wire::RanksFailed& failed) = 0;
  // The job is over everywhere. `gone` may destroy this.
  virtual void retire(bool clean, std::function<void()> gone) = 0;
};

// Starts processes. The agent is one; the simulator has another.
class Machine {
 public:
  virtual ~Machine() = default;
  // Throws Error if the job can't even begin.
  virtual std::unique_ptr<Ranks> start(wire::Launch launch, Crew& crew) = 0;
};

// One job on one host, as the head needs to hear of it.
class Crew {
 public:
  Crew(Messenger& messenger, const wire::Launch& launch);

  [[nodiscard]] JobId family() const { return family_; }
  [[nodiscard]] const std::vector<Rank>& ranks() const { return ranks_; }
  [[nodiscard]] wire::Phase phase(std::size_t local) const { return states_[local].phase; }
  // Whether a rank that has exited was dying before any news of trouble.
  [[nodiscard]] bool is_early(std::size_t local) const;
  // Everything that the ranks write goes here.
  LineGatherer& output() { return output_; }

  // From Ranks, by local rank.
  void started(std::size_t local, std::int32_t pid);
  void ended(std::size_t local, wire::RankEnd end);  // Only code, signal and usage are read.
  void input_taken(std::uint64_t total, bool closed);
  void fault(IdSet ranks, int status, std::string cause);  // No ranks: all that are here.
  void done();  // No process is left, and all output has been taken.

  // News of a failure, or of the job's end, has come. The ranks have not been told yet.
  void hear_of_trouble(const Ranks& ranks);
  // The agent is leaving. The head is to blame that, and not the ranks that it kills.
  void fall_silent() { silent_ = true; }

  // From wire-up. False if the rank is not here.
  bool enter(Rank rank, wire::Phase phase);
  bool abort(const wire::Abort& abort);

 private:
  wire::RankEnd* find(Rank rank);
  [[nodiscard]] Duration elapsed() const { return messenger_.scheduler().now() - born_; }
  void report_ends();
  void tell_head(const auto& message) {
    if (!silent_) messenger_.send(Name::head(), message);
  }

  Messenger& messenger_;
  JobId job_;
  JobId family_;
  Duration born_;
  std::vector<Rank> ranks_;
  std::vector<wire::RankEnd> states_;
  std::size_t started_ = 0;
  wire::RanksEnded unreported_;
  std::optional<IdSet> dying_at_news_;  // Local ranks.
  IdSet aborted_;
  bool silent_ = false;
  LineGatherer output_;
  Lifetime lifetime_;
};

}  // namespace muster::core
