#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/head/roster.hpp"
#include "core/head/verdict.hpp"
#include "core/output/taps.hpp"
#include "wire/pmi.hpp"
#include "wire/wire_up.hpp"

namespace muster::core {

class Family;
class Job;

// What the head's parts share.
struct Office {
  Messenger& messenger;
  Roster& roster;
  std::string pool_name;
  std::string pool_token;
  std::map<JobId, Job*> jobs;
  JobId last_job = 0;
};

// One world of ranks, as the head follows it from launch to clean-up. What its failures lead to is
// for its Family to decide.
class Job {
 public:
  // The launch has no plan yet.
  Job(Office& office, Family& family, wire::Launch launch, std::uint32_t ordinal);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  Family& family() { return family_; }
  wire::Launch& launch() { return launch_; }
  Taps& taps() { return taps_; }
  [[nodiscard]] const IdSet& hosts() const { return hosts_; }
  [[nodiscard]] std::uint32_t ordinal() const { return ordinal_; }
  [[nodiscard]] bool started() const { return !stages_.empty(); }
  [[nodiscard]] bool ranks_all_ended() const { return ended_count_ == ended_.size(); }
  [[nodiscard]] wire::JobSummary summary() const;
  [[nodiscard]] const std::vector<std::int32_t>& pids() const { return pids_; }
  [[nodiscard]] Complaint complaint(IdSet ranks, std::int32_t pid, std::string cause) const;

  void start(plan::Plan plan);
  // For a spawned job: it is told when the ranks run, or why they don't.
  void answer_to(Responder<wire::Spawn> spawner) { spawner_ = std::move(spawner); }
  // Ends a spawned job that didn't start, with no consequence for its family.
  void discard(const std::string& why);
  void signal(int signal, bool ending);
  // Of a job that is over: whoever still waits for it to start.
  std::optional<Responder<wire::Spawn>> take_spawner() { return std::exchange(spawner_, {}); }

  // From its hosts.
  void host_started(HostId host, const wire::HostStarted& started);
  void ranks_ended(const wire::RanksEnded& ended);
  void fault(const wire::JobFault& fault);
  void rank_waits();
  void await_departures(std::size_t known, Responder<wire::AwaitDepartures> asker);
  void output(Rank rank, wire::Stream stream, Bytes bytes);
  void host_done(HostId host) { advance(host, Stage::done); }
  void host_retired(HostId host) { advance(host, Stage::retired); }
  void hosts_lost(const wire::HostsLost& lost);

  // From now on the ranks' output is never held up.
  void lift_window();

 private:
  enum class Stage : std::uint8_t { starting, running, done, retired };

  void call_off();
  void advance(HostId host, Stage stage);
  void check_hope();
  void announce_departure(const IdSet& ranks);
  void print(Rank rank, wire::Stream stream, Bytes bytes, Receipt receipt);
  void repay(HostId host, std::size_t cost);
  [[nodiscard]] std::size_t before(Stage stage) const {
    return behind_.at(static_cast<std::size_t>(stage));
  }

  Office& office_;
  Family& family_;
  wire::Launch launch_;
  std::uint32_t ordinal_;
  Duration born_;
  IdSet hosts_;
  std::vector<Stage> stages_;            // By node.
  std::array<std::size_t, 4> behind_{};  // How many nodes have not reached each stage.
  std::vector<bool> ended_;
  std::size_t ended_count_ = 0;
  IdSet departed_;
  std::vector<std::int32_t> pids_;
  std::map<HostId, std::uint64_t> owed_;  // Credit not yet given back.
  IdSet absent_;                          // Ranks that exited without joining.
  std::int32_t absent_pid_ = 0;
  bool follows_failure_ = false;  // Of which its hosts will not hear.
  bool waited_ = false;
  bool discarded_ = false;
  std::optional<Responder<wire::Spawn>> spawner_;
  std::vector<Responder<wire::AwaitDepartures>> awaiting_departures_;
  Taps taps_;
  Lifetime lifetime_;
};

}  // namespace muster::core
