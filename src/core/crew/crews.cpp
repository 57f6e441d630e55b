#include "core/crew/crews.hpp"

#include <csignal>

namespace muster::core {

// Calls handler(Entry&, Message&) if the message's job has processes here.
template <class Message>
void Crews::forward(auto handler) {
  handlers_.push_back(messenger_.on<Message>([this, handler](Name, Message message) {
    const auto found = jobs_.find(message.job);
    if (found != jobs_.end() && found->second.ranks) handler(found->second, message);
  }));
}

Crews::Crews(Messenger& messenger, Fences& fences, Machine& machine)
    : messenger_(messenger), fences_(fences), machine_(machine) {
  handlers_.push_back(messenger.on<wire::Launch>(
      [this](Name, wire::Launch message) { launch(std::move(message)); }));
  handlers_.push_back(messenger.on<wire::Retire>(
      [this](Name, wire::Retire message) { retire(message.job, message.clean); }));
  forward<wire::SignalRanks>([](Entry& entry, const wire::SignalRanks& message) {
    if (message.ending) entry.crew->hear_of_trouble(*entry.ranks);
    entry.ranks->signal(message.signal, message.ending);
  });
  forward<wire::Input>(
      [](Entry& entry, wire::Input& message) { entry.ranks->feed(std::move(message.bytes)); });
  forward<wire::OutputCredit>([](Entry& entry, const wire::OutputCredit& message) {
    entry.crew->output().add_credit(message.bytes);
    if (entry.crew->output().has_credit()) entry.ranks->resume_output();
  });
  handlers_.push_back(
      messenger.on<wire::RanksFailed>([this](Name, const wire::RanksFailed& failed) {
        fences_.abandon(failed.job, failed.ranks);
        for (auto& [job, entry] : jobs_) {
          if (entry.ranks && entry.crew->family() == failed.family) {
            entry.crew->hear_of_trouble(*entry.ranks);
            entry.ranks->peers_failed(failed);
          }
        }
      }));

  const auto answer = [](bool found, const auto& responder) {
    found ? responder.reply({}) : responder.fail({Failure::Kind::not_found, "no such rank here"});
  };
  handlers_.push_back(messenger.serve<wire::EnterPhase>(
      [this, answer](wire::EnterPhase request, const auto& responder) {
        const auto job = jobs_.find(request.rank.job);
        answer(job != jobs_.end() && job->second.crew->enter(request.rank.rank, request.phase),
               responder);
      }));
  handlers_.push_back(messenger.serve<wire::Abort>(
      [this, answer](const wire::Abort& request, const auto& responder) {
        const auto job = jobs_.find(request.rank.job);
        answer(job != jobs_.end() && job->second.crew->abort(request), responder);
      }));
}

void Crews::launch(wire::Launch launch) {
  if (all_gone_ || idle_) return;  // The head learns of that when this host is lost.
  Entry& entry = jobs_[launch.job];
  entry.crew = std::make_unique<Crew>(messenger_, launch);
  try {
    entry.ranks = machine_.start(std::move(launch), *entry.crew);
  } catch (const Error& error) {
    entry.crew->fault({}, error.status(), std::string("could not start: ") + error.what());
    entry.crew->done();
  }
}

void Crews::retire(JobId job, bool clean) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  if (found->second.ranks) {
    found->second.ranks->retire(clean, [this, job] { remove(job); });
  } else {
    remove(job);
  }
}

void Crews::remove(JobId job) {
  jobs_.erase(job);
  fences_.forget(job);
  if (!all_gone_) messenger_.send(Name::head(), wire::HostRetired{job});
  if (jobs_.empty() && (all_gone_ || idle_)) (all_gone_ ? all_gone_ : idle_)();
}

void Crews::give_notice(const std::string& cause, std::function<void()> idle) {
  idle_ = std::move(idle);
  for (auto& [job, entry] : jobs_) entry.crew->fault({}, status::internal, cause);
  if (jobs_.empty()) idle_();
}

void Crews::abandon_all(std::function<void()> gone) {
  all_gone_ = std::move(gone);
  std::erase_if(jobs_, [](const auto& entry) { return !entry.second.ranks; });
  if (jobs_.empty()) return all_gone_();
  for (auto& [job, entry] : jobs_) {
    entry.crew->fall_silent();
    entry.ranks->signal(SIGKILL, true);
    retire(job, false);
  }
}

}  // namespace muster::core
