#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/head/input_relay.hpp"
#include "core/head/job.hpp"
#include "core/output/printer.hpp"

namespace muster::core {

// A submitted job, with its restarts and all that it spawns. They share one caller, one output, one
// exit status and one fate.
class Family {
 public:
  struct Events {
    std::function<void()> wants_start;       // Its root job is to be placed.
    std::function<void(JobId)> wants_place;  // So is this spawned job.
    std::function<void()> seats_freed;
    std::function<void()> over;  // The caller has its answer; destroy the family.
  };

  Family(Office& office, JobId id, wire::Submit submit, Responder<wire::Submit> caller,
         std::unique_ptr<Console> console, Events events);

  [[nodiscard]] Name client() const { return caller_.asker(); }
  [[nodiscard]] const wire::JobSpec& spec() const { return submit_.spec; }
  [[nodiscard]] bool ending() const { return ending_ != Ending::no; }
  [[nodiscard]] bool clean() const {
    return !ending() && !verdict_.status() && !tolerated_.status();
  }
  [[nodiscard]] bool awaits_start() const {
    return root_ != nullptr && !root_->started() && !ending();
  }
  [[nodiscard]] bool outlives_hosts() const {
    return spec().tolerance == wire::Tolerance::ulfm ||
           spec().tolerance == wire::Tolerance::no_cleanup;
  }
  Printer& printer() { return printer_; }
  InputRelay& input() { return input_; }

  void start_clock();
  // Throws UsageError if the plan doesn't suit the options.
  void start(plan::Plan plan, std::uint16_t free_port);
  // Adds a job that one of its ranks spawns.
  void adopt(Job& parent, wire::Spawn spawn, Responder<wire::Spawn> spawner);
  void signal(int signal);
  void refuse(int status, const std::string& why);
  // Ends it at once, for a caller that is gone or a pool that stops.
  void kill(const std::string& why);

  // From its jobs.
  void job_running(Job& job);
  // True if the rank failed and the others go on. `early` is as in RanksEnded.
  bool rank_ended(Job& job, const wire::RankEnd& end, bool early);
  void tell_survivors(Job& job, const IdSet& failed);
  void fail(int status, const Complaint& complaint, bool worth_a_restart);
  void host_lost(Job& job, const std::string& what, const IdSet& ranks, bool was_running);
  void job_over(Job& job);

 private:
  enum class Ending : std::uint8_t { no, by_signal, by_muster };

  Job& add_job(wire::Launch launch, std::uint32_t ordinal);
  void add_root();
  void add_child(wire::Launch launch, std::uint32_t ordinal, Responder<wire::Spawn> spawner);
  void spawn_again(Job& job);
  void end();
  void begin_grace(int signal);
  void signal_all(int signal, bool ending);
  void time_out();
  void watch_for_stall();
  void give_up_output();
  void output_failed(const Console::Trouble& trouble);
  void conclude();
  void restart();
  [[nodiscard]] bool our_doing(const wire::RankEnd& end) const;
  [[nodiscard]] Duration age() const;

  Office& office_;
  JobId id_;
  wire::Submit submit_;
  Responder<wire::Submit> caller_;
  Events events_;
  Duration born_;
  std::uint32_t attempt_ = 0;
  std::uint32_t last_ordinal_ = 1;

  Ending ending_ = Ending::no;
  int ending_signal_ = 0;
  std::optional<Duration> signalled_;
  bool killed_ = false;
  bool final_ = false;  // No restart would help, or is wanted.
  bool concluded_ = false;
  Verdict verdict_;
  Verdict tolerated_;  // Failures that count only if no rank survives them.
  bool survivor_ = false;
  wire::Outcome outcome_;

  InputRelay input_;
  Printer printer_;
  std::map<JobId, std::unique_ptr<Job>> jobs_;
  Job* root_ = nullptr;
  Handle clock_;
  Handle grace_;
  Handle stall_;
  Lifetime lifetime_;
};

}  // namespace muster::core
