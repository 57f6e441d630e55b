#include "core/head/family.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "core/tools/stack_tree.hpp"

namespace muster::core {
namespace {

using namespace std::chrono_literals;

IdSet input_readers(const wire::InputSpec& input, std::uint32_t size) {
  if (input.to == wire::InputSpec::To::none) return {};
  if (input.to == wire::InputSpec::To::all) return IdSet::span(0, size);
  if (input.rank >= size) {
    throw UsageError(fmt::format("--stdin {}: the job has only {} ranks", input.rank, size));
  }
  return {input.rank};
}

}  // namespace

Family::Family(Office& office, JobId id, wire::Submit submit, Responder<wire::Submit> caller,
               std::unique_ptr<Console> console, Events events)
    : office_(office),
      id_(id),
      submit_(std::move(submit)),
      caller_(std::move(caller)),
      events_(std::move(events)),
      born_(office.messenger.scheduler().now()),
      input_(office.messenger, caller_.asker(), submit_.ticket),
      printer_(office.messenger.scheduler(), std::move(console), submit_.spec.output,
               submit_.terminal.joined,
               {.failed = [this](const Console::Trouble& trouble) { output_failed(trouble); },
                .written =
                    [this] {
                      if (stall_) watch_for_stall();
                      conclude();
                    }}) {
  if (submit_.wants_usage) outcome_.usage.emplace();
  add_root();
}

Duration Family::age() const { return office_.messenger.scheduler().now() - born_; }

Job& Family::add_job(wire::Launch launch, std::uint32_t ordinal) {
  launch.pool_token = office_.pool_token;
  launch.label = fmt::format("{}.{}", office_.pool_name, launch.parent ? launch.job : id_);
  launch.family = id_;
  launch.attempt = attempt_;
  launch.terminal = submit_.terminal;
  launch.umask = submit_.umask;
  auto& job = jobs_[launch.job];
  job = std::make_unique<Job>(office_, *this, std::move(launch), ordinal);
  return *job;
}

void Family::add_root() {
  root_ = &add_job(
      {.job = attempt_ == 0 ? id_ : ++office_.last_job, .spec = submit_.spec, .hold = submit_.hold},
      1);
}

void Family::adopt(Job& parent, wire::Spawn spawn, Responder<wire::Spawn> spawner) {
  const wire::Launch& origin = parent.launch();
  const plan::App& section = origin.spec.apps[origin.plan.app_of(spawn.parent.rank)];
  wire::Launch launch{
      .parent = spawn.parent, .preset = std::move(spawn.preset), .spec = origin.spec};
  launch.spec.apps = std::move(spawn.apps);
  launch.spec.policy = spawn.policy.value_or(plan::Policy{});
  launch.spec.input.to = wire::InputSpec::To::none;
  launch.spec.universe = origin.plan.universe;
  launch.spec.psets.clear();
  launch.spec.ship_files.clear();
  launch.spec.torch = false;
  for (plan::App& app : launch.spec.apps) {
    app.environment.insert(section.environment.begin(), section.environment.end());
    app.search_path.insert(app.search_path.end(), section.search_path.begin(),
                           section.search_path.end());
    app.hidden = section.hidden;
    if (!app.directory.starts_with('/')) {
      app.directory = section.directory + (app.directory.empty() ? "" : "/") + app.directory;
    }
  }
  add_child(std::move(launch), ++last_ordinal_, std::move(spawner));
}

void Family::add_child(wire::Launch launch, std::uint32_t ordinal, Responder<wire::Spawn> spawner) {
  const JobId id = launch.job = ++office_.last_job;
  add_job(std::move(launch), ordinal).answer_to(std::move(spawner));
  events_.wants_place(id);
}

// A job that lost a host while it started is placed anew, now that its seats are free.
void Family::spawn_again(Job& job) {
  auto spawner = job.take_spawner();
  if (!spawner || ending()) return;
  wire::Launch launch = job.launch();
  launch.plan = {};
  add_child(std::move(launch), job.ordinal(), std::move(*spawner));
}

void Family::start_clock() {
  if (clock_ || !spec().timeout) return;
  clock_ = office_.messenger.scheduler().after(*spec().timeout, [this] { time_out(); });
}

void Family::start(plan::Plan plan, std::uint16_t free_port) {
  const IdSet readers = input_readers(spec().input, plan.size());
  const IdSet reading_hosts = plan.hosts_of(readers);
  wire::Launch& launch = root_->launch();
  launch.direct_input = submit_.input_passable && readers.size() == 1 && reading_hosts.contains(0);
  launch.torch_address =
      plan.node_count() == 1 ? "127.0.0.1" : office_.roster.name(plan.host_of(plan.node_of(0)));
  launch.torch_port = free_port;
  if (outcome_.usage) outcome_.usage = {.plan = plan, .launched = age()};
  start_clock();
  root_->start(std::move(plan));
  if (!readers.empty() && !launch.direct_input) input_.open(launch.job, reading_hosts);
}

void Family::job_running(Job& job) {
  office_.messenger.send(client(), wire::JobStarted{submit_.ticket, job.launch().plan, job.pids()});
}

void Family::signal(int signal) {
  if (!ends_job(signal)) return signal_all(signal, false);
  // timeout(1) and wrappers such as sudo deliver one signal by two ways. No hand is that quick.
  const auto previous = std::exchange(signalled_, age());
  if (previous && signal == ending_signal_ && age() - *previous < 50ms) return;
  final_ = true;
  watch_for_stall();
  if (ending()) return signal_all(SIGKILL, true);
  ending_ = Ending::by_signal;
  begin_grace(signal);
}

void Family::refuse(int status, const std::string& why) {
  final_ = true;
  watch_for_stall();
  if (ending_ == Ending::by_muster) return;
  verdict_.declare(status, why);
  end();
}

void Family::kill(const std::string& why) {
  refuse(status::internal, why);
  signal_all(SIGKILL, true);
}

bool Family::rank_ended(Job& job, const wire::RankEnd& end, bool early) {
  if (outcome_.usage && &job == root_) outcome_.usage->ranks.push_back(end);
  const int status = status_of(end);
  if (status == 0) {
    survivor_ = true;
    return false;
  }
  Complaint complaint = job.complaint({end.rank}, end.pid, describe_end(end));
  complaint.doubt = doubt_of(end);
  const bool ulfm = spec().tolerance == wire::Tolerance::ulfm;
  if (early && end.phase != wire::Phase::finalized) {
    if (!ulfm && verdict_.put_first(status, complaint)) return !ending();
    if (ulfm && ending_ == Ending::by_muster) tolerated_.blame(status, complaint);
  }
  if (ending_ == Ending::by_muster) {
    if (!our_doing(end)) verdict_.join(complaint);
  } else if (ending_ == Ending::by_signal && (our_doing(end) || status == status::internal)) {
    verdict_.declare(status::signal_base + ending_signal_, "");
  } else if (ending_ == Ending::by_signal || end.phase == wire::Phase::finalized) {
    verdict_.blame(status, complaint);
  } else if (spec().tolerance == wire::Tolerance::none) {
    fail(status, complaint, true);
  } else {
    (ulfm ? tolerated_ : verdict_).blame(status, complaint);
    return true;
  }
  return false;
}

// Whether the rank died of a signal that went out to end the family.
bool Family::our_doing(const wire::RankEnd& end) const {
  return status_of(end) == status::signal_base + ending_signal_ ||
         (killed_ && end.signal == SIGKILL);
}

void Family::tell_survivors(Job& job, const IdSet& failed) {
  IdSet hosts;
  for (const auto& [id, member] : jobs_) hosts.insert(member->hosts());
  // Their fences may pass through any agent.
  if (hosts.size() > 1) hosts = office_.roster.all();
  office_.messenger.multicast(hosts, wire::RanksFailed{id_, job.launch().job, failed});
}

void Family::fail(int status, const Complaint& complaint, bool worth_a_restart) {
  if (ending_ == Ending::by_muster) {
    verdict_.join(complaint);
    return;
  }
  final_ = final_ || !worth_a_restart;
  verdict_.blame(status, complaint);
  if (!ending()) end();
}

void Family::host_lost(Job& job, const std::string& what, const IdSet& ranks, bool was_running) {
  const std::string text =
      ranks.empty() ? what : fmt::format("{} ({} ran there)", what, name_ranks(ranks));
  if (ending_ == Ending::by_muster) {
    // Its ranks' peers may have missed them before we did.
    if (ranks.empty()) return;
    if (outlives_hosts()) return tolerated_.declare(status::internal, text);
    verdict_.put_first(status::internal, {.cause = text});
  } else if (was_running && outlives_hosts()) {
    (spec().tolerance == wire::Tolerance::ulfm ? tolerated_ : verdict_)
        .declare(status::internal, text);
    tell_survivors(job, ranks);
  } else {
    verdict_.declare(status::internal, text);
    end();
  }
}

void Family::end() {
  if (std::exchange(ending_, Ending::by_muster) == Ending::no) begin_grace(SIGTERM);
}

void Family::begin_grace(int signal) {
  ending_signal_ = signal;
  signal_all(signal, true);
  grace_ = office_.messenger.scheduler().after(spec().grace, [this] { signal_all(SIGKILL, true); });
}

void Family::signal_all(int signal, bool ending) {
  killed_ = killed_ || signal == SIGKILL;
  for (const auto& [id, job] : jobs_) job->signal(signal, ending);
}

void Family::time_out() {
  const bool was_ending = ending();
  final_ = true;
  watch_for_stall();
  if (was_ending) return;
  ending_ = Ending::by_muster;
  std::string text = fmt::format("the job hit its time limit of {} (--timeout)",
                                 format_seconds(spec().timeout.value()));
  if (!office_.roster.settled()) text += ", still waiting for " + office_.roster.awaited().names[0];
  verdict_.declare(status::timeout, text);
  verdict_.overrule(status::timeout);

  const auto stop = [this] {
    if (ending_signal_ == 0) begin_grace(SIGTERM);
  };
  if (root_ == nullptr || !root_->started() || root_->ranks_all_ended()) return stop();
  grace_ = office_.messenger.scheduler().after(3s, stop);
  office_.messenger.request(
      Name::head(), wire::SampleStacks{root_->launch().job, 2s},
      lifetime_.guard([this, stop](const Result<wire::SampleStacks::Reply>& sample) {
        if (sample && !sample->stacks.empty()) {
          verdict_.add_detail("The ranks were here:\n" + draw_stacks(sample->stacks));
        }
        stop();
      }));
}

// A job that was told to stop must not wait for ever on a reader that takes nothing.
void Family::watch_for_stall() {
  stall_ = office_.messenger.scheduler().after(2s, [this] {
    const auto exited = [](const auto& entry) { return entry.second->ranks_all_ended(); };
    if (!killed_ && !std::ranges::all_of(jobs_, exited)) return watch_for_stall();
    if (!printer_.idle()) {
      outcome_.output_stalled = true;
      verdict_.declare(status::internal, "some output was dropped, as nothing was reading it");
    }
    printer_.give_up();
    give_up_output();
  });
}

void Family::give_up_output() {
  for (const auto& [id, job] : jobs_) job->lift_window();
  conclude();
}

void Family::output_failed(const Console::Trouble& trouble) {
  final_ = true;
  outcome_.reader_left = trouble.reader_left;
  // A reader that has seen enough, such as head(1), is no news; a shell would say nothing either.
  verdict_.declare(trouble.reader_left ? status::signal_base + SIGPIPE : status::internal,
                   trouble.reader_left ? "" : trouble.message);
  end();
}

void Family::job_over(Job& job) {
  if (ending_ == Ending::by_signal && (!job.started() || !job.ranks_all_ended())) {
    verdict_.declare(status::signal_base + ending_signal_, "");
  }
  office_.messenger.scheduler().post(lifetime_.guard([this, id = job.launch().job] {
    const auto gone = jobs_.extract(id);
    if (!gone) return;
    if (gone.mapped().get() == root_) root_ = nullptr;
    spawn_again(*gone.mapped());
    office_.messenger.send(Name::head(), wire::Departed{id_, id, {}, true, jobs_.empty()});
    events_.seats_freed();
    if (jobs_.empty()) printer_.flush();
    conclude();
  }));
}

void Family::conclude() {
  if (concluded_ || !jobs_.empty() || !printer_.idle()) return;
  const int status = verdict_.status().value_or(survivor_ ? 0 : tolerated_.status().value_or(0));
  const std::string report = tolerated_.report() + verdict_.report();
  if (status != 0 && !final_ && attempt_ < spec().max_restarts) {
    printer_.notice("", fmt::format("{}muster: restarting the job ({} of {})", report, attempt_ + 1,
                                    spec().max_restarts));
    return restart();
  }
  concluded_ = true;
  outcome_.status = status;
  outcome_.report = !report.empty() && printer_.stderr_mid_line() ? "\n" + report : report;
  if (outcome_.usage) outcome_.usage->finished = age();
  caller_.reply(outcome_);
  office_.messenger.scheduler().post(lifetime_.guard(events_.over));
}

void Family::restart() {
  ++attempt_;
  ending_ = Ending::no;
  ending_signal_ = 0;
  killed_ = survivor_ = false;
  verdict_ = tolerated_ = {};
  grace_.reset();
  add_root();
  events_.wants_start();
}

}  // namespace muster::core
