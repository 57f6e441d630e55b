#include "agent/ranks/sweep.hpp"

#include <csignal>

namespace muster::agent {
namespace {

// For a filter such as `>(tee log)`, which ends by itself just after its rank.
constexpr std::chrono::milliseconds time_to_finish{200};
constexpr std::chrono::milliseconds time_to_obey{500};
// A process whose main thread has gone looks as if it were exiting, and may stay so.
constexpr std::chrono::seconds time_to_exit{1};

std::optional<std::string> job_of(pid_t pid) {
  return lookup(os::process_variables(pid, {"MUSTER_JOB"}), "MUSTER_JOB");
}

}  // namespace

Sweep::Sweep(os::Loop& loop, os::Children& children, Target target, std::function<void()> swept)
    : loop_(loop),
      children_(children),
      target_(std::move(target)),
      swept_(std::move(swept)),
      exits_(children.after_exits([this] { look_soon(); })) {
  look_soon();
}

void Sweep::hurry() { advance(Stage::hurried); }

void Sweep::advance(Stage stage) {
  stage_ = stage;
  next_stage_.reset();
  look_soon();
}

void Sweep::lose_patience() {
  patient_ = false;
  look_soon();
}

void Sweep::look_soon() {
  if (!std::exchange(looking_, true)) loop_.post(lifetime_.guard([this] { look(); }));
}

void Sweep::look() {
  looking_ = false;
  bool found = false;
  bool unsure = false;
  for (const pid_t pid : children_.strays()) {
    const auto stray = os::process_info(pid);
    if (!stray || (!target_.groups.contains(stray->group) && !target_.alone() &&
                   job_of(pid) != target_.label)) {
      // It no longer shows whose it is, and its children are about to be ours.
      // That is asked anew, as it may have begun to exit while its environment was read.
      unsure = unsure || os::is_exiting(pid);
      continue;
    }
    found = true;
    press(*stray);
  }
  if (!found && unsure && patient_) {
    if (!patience_) patience_ = loop_.after(time_to_exit, [this] { lose_patience(); });
  } else if (!found) {
    exits_.reset();
    patience_.reset();
    next_stage_.reset();
    if (swept_) std::exchange(swept_, nullptr)();
  } else if (!next_stage_ && stage_ == Stage::waiting) {
    next_stage_ = loop_.after(time_to_finish, [this] { advance(Stage::asking); });
  } else if (!next_stage_ && stage_ == Stage::asking) {
    next_stage_ = loop_.after(time_to_obey, [this] { advance(Stage::killing); });
  }
}

void Sweep::press(const os::ProcessInfo& stray) {
  const auto group = target_.groups.find(stray.group);
  const bool beside_rank = group != target_.groups.end();
  const int sent = beside_rank ? group->second : 0;
  // A program whose wrapper script died of the signal may be saving its work: the grace is its own.
  if (sent != 0 && !stray.ignores(sent) && stage_ != Stage::hurried) return;
  if (stage_ >= Stage::killing) {
    ::kill(stray.pid, SIGKILL);
  } else if ((stage_ == Stage::asking || !beside_rank) && asked_.insert(stray.pid).second) {
    ::kill(stray.pid, SIGTERM);
    ::kill(stray.pid, SIGCONT);
  }
}

}  // namespace muster::agent
