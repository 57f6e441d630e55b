#include "pmix/server.hpp"

#include "link/stream.hpp"
#include "pmix/upcalls/upcalls.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

// libpmix's upcalls carry no context. This is set before its thread starts.
struct UpcallTarget {
  Server* server = nullptr;
  os::Loop::Poster post;
};

UpcallTarget& upcall_target() {
  static UpcallTarget target;
  return target;
}

pmix_server_module_t upcalls_to(Server& server, os::Loop& loop) {
  upcall_target() = {&server, loop.poster()};
  pmix_server_module_t upcalls{};
  offer_life_cycle(upcalls);
  offer_collectives(upcalls);
  offer_names(upcalls);
  offer_spawn(upcalls);
  offer_queries(upcalls);
  offer_tools(upcalls);
  offer_log(upcalls);
  return upcalls;
}

}  // namespace

void Server::defer(std::function<void(Server&)> task) {
  upcall_target().post([task = std::move(task)] { task(*upcall_target().server); });
}

const Api& Server::api() { return upcall_target().server->library_.api(); }

Server::Server(os::Loop& loop, core::Messenger& messenger, Api api, const HelperSetup& setup)
    : loop_(loop),
      messenger_(messenger),
      host_name_(setup.host_name),
      library_(std::move(api), upcalls_to(*this, loop), setup.folder, setup.host_name),
      jobs_(messenger, library_) {
  take_over_log(library_.api());
  keep(messenger.on<wire::Enrol>([this](Name, const wire::Enrol& job) { jobs_.enrol(job); }));
  keep(messenger.serve<wire::Admit>([this](const wire::Admit& client, auto asker) {
    const auto attached = std::dynamic_pointer_cast<link::Descriptors>(asker.take_attachment());
    if (!attached || attached->fds.empty()) throw Error("it is out of file descriptors");
    admit(client, std::move(attached->fds.front()));
    asker.reply({});
  }));
  keep(messenger.on<wire::RankGone>([this](Name, wire::RankGone gone) {
    if (Job* const job = jobs_.find_here(gone.rank.job)) {
      job->gone.insert(gone.rank.rank);
      job->wanted.erase(gone.rank.rank);
      clients_of(*job).rank_gone(gone.rank.rank);
    }
  }));
  keep(messenger.serve<wire::HearOut>([this](wire::HearOut request, const auto& asker) {
    Job* const job = jobs_.find_here(request.rank.job);
    if (job == nullptr) return;
    clients_of(*job).catch_up();
    asker.reply({job->finalized.contains(request.rank.rank)});
  }));
  keep(messenger.serve<wire::Fetch>(
      [this](wire::Fetch request, const auto& asker) { fetch(request.rank, asker); }));
  keep(messenger.serve<wire::Dismiss>(
      [this](wire::Dismiss request, const auto& asker) { dismiss(request.job, asker); }));
  keep(messenger.on<wire::RanksFailed>(
      [this](Name, const wire::RanksFailed& failed) { tell_of_failure(failed); }));
}

void Server::admit(const wire::Admit& client, os::Fd socket) {
  if (!client.rank) {
    tool_ = {std::make_unique<Relay>(loop_, std::move(socket), library_.connect(), client.greeting,
                                     Relay::Events{.sent = [](std::string_view) {},
                                                   .answered = [] {},
                                                   .left = [this] { tool()->relay->hang_up(); },
                                                   .closed = [this] { loop_.stop(); }})};
    serve_tool(*this);
    return;
  }
  const Name rank = *client.rank;
  Job* const job = jobs_.find_here(rank.job);
  if (job == nullptr) return;
  // A rank may run one program after another.
  job->finalized.erase(rank.rank);
  clients_of(*job).add(rank.rank, std::move(socket), library_.connect(), client.greeting);
}

// The job outlasts its clients.
Clients& Server::clients_of(Job& job) {
  const JobId id = job.name.job;
  if (const auto known = clients_.find(id); known != clients_.end()) return known->second;
  const auto observed = [this, &job, id](Rank rank, Observer::Seen seen) {
    if (seen == Observer::Seen::commit) return committed(job, rank);
    if (seen == Observer::Seen::finalize) return job.finalized.insert(rank);
    if (!std::exchange(job.has_waited, true)) messenger_.send(Name::head(), wire::Waiting{id});
  };
  const auto emptied = [this, id] { finish_dismissal(id); };
  return clients_.try_emplace(id, loop_, job, departures_, observed, emptied).first->second;
}

void Server::committed(Job& job, Rank rank) {
  job.committed.insert(rank);
  while (const auto wanted = job.wanted.extract(rank)) fetch({job.name.job, rank}, wanted.mapped());
}

void Server::fetch(Name rank, const core::Responder<wire::Fetch>& asker) {
  Job* const job = jobs_.find_here(rank.job);
  if (job != nullptr && job->committed.contains(rank.rank)) {
    read_puts(*job, rank.rank, [asker](Result<Bytes> data) {
      data ? asker.reply({std::move(*data)}) : asker.fail(data.failure());
    });
  } else if (job != nullptr && !job->gone.contains(rank.rank)) {
    job->wanted.emplace(rank.rank, asker);
  }
}

void Server::read_puts(const Job& job, Rank rank, std::function<void(Result<Bytes>)> done) {
  using Done = decltype(done);
  const pmix_proc_t proc = Proc{job.name.text(), rank}.raw();
  library_.api().PMIx_server_dmodex_request(
      &proc,
      [](pmix_status_t status, char* data, std::size_t size, void* held) {
        Result<Bytes> result = Failure{Failure::Kind::not_found, "it has put nothing"};
        if (status == PMIX_SUCCESS) result = Bytes(data, data + size);
        defer([held, result = std::move(result)](Server&) {
          (*std::unique_ptr<Done>(static_cast<Done*>(held)))(result);
        });
      },
      std::make_unique<Done>(std::move(done)).release());
}

// libpmix must see each client go before it forgets the job. Otherwise it closes the descriptor but
// goes on watching it, and never hears the next client that gets that number.
void Server::dismiss(JobId job, const core::Responder<wire::Dismiss>& asker) {
  if (Job* const here = jobs_.find_here(job)) clients_of(*here).hang_up();
  dismissals_.emplace(job, asker);
  finish_dismissal(job);
}

void Server::finish_dismissal(JobId job) {
  const auto clients = clients_.find(job);
  if (!dismissals_.contains(job) || (clients != clients_.end() && !clients->second.empty())) return;
  clients_.erase(job);
  jobs_.dismiss(job);
  library_.run_inside([job] {
    defer([job](Server& server) { server.dismissals_.extract(job).mapped().reply({}); });
  });
}

void Server::tell_of_failure(const wire::RanksFailed& failed) {
  jobs_.mark_failed(failed);
  const Job* const listener = jobs_.find_tolerant(failed.family);
  if (listener == nullptr) return;
  const pmix_proc_t source = Proc{std::string(server_namespace)}.raw();
  for (const Rank rank : failed.ranks) {
    const auto infos = std::make_shared<Infos>();
    infos->proc(PMIX_EVENT_AFFECTED_PROC, {listener->name.relative(failed.job).text(), rank})
        .flag(PMIX_EVENT_NON_DEFAULT);
    library_.api().PMIx_Notify_event(PMIX_ERR_PROC_TERM_WO_SYNC, &source, PMIX_RANGE_LOCAL,
                                     infos->data(), infos->count(), Completion::run,
                                     Completion::hold([infos] {}));
  }
}

}  // namespace muster::pmix
