#include "core/head/head.hpp"

#include <algorithm>

#include "plan/draw.hpp"

namespace muster::core {

// Calls handler(Job&, HostId from, Message&) if the message's job has started and is still here.
template <class Message>
void Head::for_job(auto handler) {
  handlers_.push_back(messenger_.on<Message>([this, handler](Name from, const Message& message) {
    const auto job = office_.jobs.find(message.job);
    if (job == office_.jobs.end() || !job->second->started() || !from.names_host()) return;
    if (job->second->hosts().contains(from.rank)) handler(*job->second, from.rank, message);
  }));
}

// Calls handler(Family&, Message&) if the message's ticket is one of its sender's.
template <class Message>
void Head::for_ticket(auto handler) {
  handlers_.push_back(messenger_.on<Message>([this, handler](Name from, Message message) {
    const auto family = tickets_.find({from, message.ticket});
    if (family != tickets_.end()) handler(*family->second, message);
  }));
}

Head::Head(Messenger& messenger, Setup setup)
    : messenger_(messenger),
      setup_(std::move(setup)),
      roster_(messenger, setup_.own_name, std::move(setup_.own_topology),
              {.lost = [this](const wire::HostsLost& lost) { hosts_lost(lost); },
               .settled = [this] { settle(); }}),
      office_{messenger, roster_, setup_.pool_name, setup_.pool_token},
      tools_(office_) {
  serve_clients();
  serve_hosts();
  roster_.open(std::exchange(setup_.hosts, {}));
}

void Head::serve_clients() {
  handlers_.push_back(messenger_.serve<wire::Submit>([this](wire::Submit request, auto caller) {
    submit(std::move(request), std::move(caller));
  }));
  for_ticket<wire::ClientSignal>(
      [](Family& family, const wire::ClientSignal& message) { family.signal(message.signal); });
  for_ticket<wire::ClientInput>([](Family& family, wire::ClientInput& message) {
    family.input().from_client(std::move(message.bytes));
  });
  handlers_.push_back(messenger_.serve<wire::CheckFit>([this](wire::CheckFit job, auto responder) {
    try {
      roster_.unify_names(job.apps);
      if (roster_.settled()) plan::fit(job.apps, job.policy, roster_.up());
      responder.reply({});
    } catch (const Error& error) {
      responder.fail({Failure::Kind::invalid, error.what()});
    }
  }));
  handlers_.push_back(messenger_.serve<wire::AskStatus>([this](wire::AskStatus, auto responder) {
    show_progress(responder.asker());
    when_settled([this, responder] {
      const auto queued = static_cast<std::size_t>(std::ranges::count_if(
          families_, [](const auto& entry) { return entry.second->awaits_start(); }));
      responder.reply({roster_.status(), families_.size() - queued, queued, finished_});
    });
  }));
}

void Head::serve_hosts() {
  for_job<wire::HostStarted>(
      [](Job& job, HostId host, const auto& message) { job.host_started(host, message); });
  for_job<wire::RanksEnded>(
      [](Job& job, HostId, const auto& message) { job.ranks_ended(message); });
  for_job<wire::JobFault>([](Job& job, HostId, const auto& message) { job.fault(message); });
  for_job<wire::Waiting>([](Job& job, HostId, const auto&) { job.rank_waits(); });
  for_job<wire::HostDone>([](Job& job, HostId host, const auto&) { job.host_done(host); });
  for_job<wire::HostRetired>([](Job& job, HostId host, const auto&) { job.host_retired(host); });
  for_job<wire::InputTaken>([](Job& job, HostId host, const auto& message) {
    job.family().input().taken(host, message);
  });
  handlers_.push_back(messenger_.on<wire::Notice>([this](Name, wire::Notice notice) {
    const auto job = office_.jobs.find(notice.job);
    if (job == office_.jobs.end()) return;
    job->second->family().printer().notice(notice.key, std::move(notice.text));
  }));
  for (const auto stream : {wire::Stream::out, wire::Stream::err}) {
    const wire::Tag tag = stream == wire::Stream::out ? wire::stdout_tag : wire::stderr_tag;
    handlers_.push_back(messenger_.on_frames(tag, [this, stream](wire::Frame frame) {
      const auto job = office_.jobs.find(frame.from.job);
      if (job == office_.jobs.end()) return;
      job->second->output(frame.from.rank, stream, std::move(frame.payload));
    }));
  }
  handlers_.push_back(messenger_.serve<wire::Spawn>(
      [this](wire::Spawn request, const auto& spawner) { spawn(std::move(request), spawner); }));
}

void Head::submit(wire::Submit submit, Responder<wire::Submit> caller) {
  const Ticket ticket{caller.asker(), submit.ticket};
  if (stopped_) return caller.fail({Failure::Kind::denied, "the pool is stopping"});
  if (!setup_.shared && office_.last_job > 0) {
    return caller.fail({Failure::Kind::denied, "that is a job, not a pool"});
  }
  const JobId id = ++office_.last_job;
  std::unique_ptr<Console> console;
  try {
    console = setup_.open_console(id, submit, caller.take_attachment());
  } catch (const Error& error) {
    return caller.fail({Failure::Kind::failed, error.what()});
  }
  roster_.unify_names(submit.spec.apps);
  const auto enqueue = [this, id] {
    queue_.push_back(id);
    dispatch();
  };
  auto& family = families_[id] = std::make_unique<Family>(
      office_, id, std::move(submit), std::move(caller), std::move(console),
      Family::Events{
          .wants_start = enqueue,
          .wants_place = [this](JobId job) { when_settled([this, job] { place_spawned(job); }); },
          .seats_freed = [this] { dispatch(); },
          .over = [this, id, ticket] { remove(id, ticket); }});
  tickets_[ticket] = family.get();

  if (!setup_.shared) {
    family->start_clock();
    show_progress(ticket.first);
    if (!roster_.first_loss().empty()) family->refuse(status::internal, roster_.first_loss());
  }
  enqueue();
  // However long the queue, a job that can never fit hears so now.
  if (family->awaits_start() && roster_.settled()) try_start(*family, false);
}

void Head::remove(JobId family, Ticket ticket) {
  tickets_.erase(ticket);
  families_.erase(family);
  ++finished_;
  if (stopped_ && families_.empty()) stopped_();
}

// Later jobs fill the room that the first can't use yet, but only so many: then it is kept free.
void Head::dispatch() {
  constexpr std::size_t most_overtaking = 32;
  constexpr std::size_t most_tried = 16;
  if (!roster_.settled()) return;
  std::size_t tried = 0;
  for (auto place = queue_.begin(); place != queue_.end() && tried < most_tried;) {
    if (setup_.shared && roster_.full()) return;
    const bool first = place == queue_.begin();
    if (!first && overtaken_ >= most_overtaking) return;
    const auto family = families_.find(*place);
    const bool waiting = family != families_.end() && family->second->awaits_start();
    if (waiting && !try_start(*family->second, true)) {
      ++place;
      ++tried;
      continue;
    }
    overtaken_ = first ? 0 : overtaken_ + (waiting ? 1 : 0);
    place = queue_.erase(place);
  }
}

// True if the family no longer waits.
bool Head::try_start(Family& family, bool may_start) {
  const wire::JobSpec& spec = family.spec();
  try {
    auto plan = setup_.shared ? plan::fit(spec.apps, spec.policy, roster_.up())
                              : plan::place(spec.apps, spec.policy, roster_.up());
    if (!plan || !may_start) return false;
    if (spec.report_bindings) family.printer().notice("", plan::draw(*plan, roster_.up()));
    family.start(std::move(*plan), spec.torch ? setup_.free_port() : 0);
  } catch (const Error& error) {
    const std::string& loss = roster_.first_loss();
    family.refuse(loss.empty() ? error.status() : status::internal,
                  error.what() + (loss.empty() ? "" : " (the pool has lost " + loss + ")"));
  }
  return true;
}

void Head::spawn(wire::Spawn spawn, const Responder<wire::Spawn>& spawner) {
  const auto parent = office_.jobs.find(spawn.parent.job);
  if (parent == office_.jobs.end() || !parent->second->started() ||
      parent->second->family().ending()) {
    return spawner.fail({Failure::Kind::failed, "the parent job is ending"});
  }
  const auto nameless = [](const plan::App& app) { return app.argv.empty(); };
  if (spawn.apps.empty() || std::ranges::any_of(spawn.apps, nameless)) {
    return spawner.fail({Failure::Kind::invalid, "there is no program to spawn"});
  }
  try {
    roster_.add(spawn.added_hosts);
    roster_.unify_names(spawn.apps);
    for (const plan::App& app : spawn.apps) roster_.add(app.hosts);
  } catch (const Error& error) {
    return spawner.fail({Failure::Kind::invalid, error.what()});
  }
  parent->second->family().adopt(*parent->second, std::move(spawn), spawner);
}

void Head::place_spawned(JobId id) {
  const auto found = office_.jobs.find(id);
  if (found == office_.jobs.end() || found->second->family().ending()) return;
  Job& job = *found->second;
  const wire::JobSpec& spec = job.launch().spec;
  try {
    plan::Plan plan = plan::place(spec.apps, spec.policy, roster_.up());
    if (spec.report_bindings) job.family().printer().notice("", plan::draw(plan, roster_.up()));
    job.start(std::move(plan));
  } catch (const Error& error) {
    const std::string& loss = roster_.first_loss();
    job.discard(error.what() + (loss.empty() ? "" : " (" + loss + ")"));
  }
}

void Head::hosts_lost(const wire::HostsLost& lost) {
  for (const auto& [id, job] : office_.jobs) job->hosts_lost(lost);
  if (setup_.shared) return dispatch();
  for (const auto& [id, family] : families_) {
    if (family->awaits_start()) family->refuse(status::internal, roster_.first_loss());
  }
}

void Head::when_settled(std::function<void()> task) {
  roster_.settled() ? task() : void(after_settling_.emplace_back(std::move(task)));
}

void Head::settle() {
  for (const auto& [client, timer] : std::exchange(progress_, {})) {
    messenger_.send(client, wire::AwaitingHosts{});
  }
  for (const auto& task : std::exchange(after_settling_, {})) task();
  dispatch();
}

void Head::show_progress(Name client) {
  if (roster_.settled()) return;
  progress_[client] = messenger_.scheduler().after(std::chrono::seconds(1), [this, client] {
    messenger_.send(client, roster_.awaited());
    show_progress(client);
  });
}

void Head::client_left(Name client) {
  progress_.erase(client);
  for (auto entry = tickets_.lower_bound({client, 0});
       entry != tickets_.end() && entry->first.first == client; ++entry) {
    entry->second->kill("the caller is gone");
  }
  for (const auto& [id, job] : office_.jobs) job->taps().tool_left(client);
}

void Head::signal_all(int signal) {
  for (const auto& [id, family] : families_) family->signal(signal);
}

void Head::stop(std::function<void()> stopped) {
  stopped_ = std::move(stopped);
  if (families_.empty()) return stopped_();
  for (const auto& [id, family] : families_)
    family->refuse(status::internal, "the pool was stopped");
}

}  // namespace muster::core
