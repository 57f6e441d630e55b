#include "pmi/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wire/wire_up.hpp"

namespace muster::pmi {
namespace {

Message failure_notice(const IdSet& ranks) { return {"muster_failed", {{"ranks", ranks.text()}}}; }

}  // namespace

Server::Server(core::Messenger& messenger, const wire::Launch& launch,
               const std::vector<Rank>& ranks, Surroundings& surroundings)
    : messenger_(messenger),
      launch_(launch),
      ranks_(ranks),
      surroundings_(surroundings),
      local_(IdSet::of(ranks)),
      store_(messenger.self().rank, launch.plan.hosts()),
      barriers_(messenger, launch, local_, store_) {
  for (const auto& [key, value] : launch.preset) store_.keep(key, value);
}

Connection& Server::connection(std::size_t local) {
  if (const auto found = connections_.find(local); found != connections_.end()) {
    return found->second;
  }
  const Rank rank = ranks_[local];
  Connection::Handlers handlers{
      .serve = [this, rank](const Call& call) { serve(rank, call); },
      .send = [this, local](Bytes bytes) { surroundings_.send(local, std::move(bytes)); },
      .broken =
          [this, rank](const std::string& what) {
            end_job(rank, status::internal, "broke the PMI protocol with " + what);
          }};
  return connections_.try_emplace(local, messenger_.scheduler(), std::move(handlers)).first->second;
}

void Server::receive(std::size_t local, std::string_view bytes) {
  connection(local).receive(bytes);
}

void Server::rank_ended(std::size_t local) {
  if (connections_.contains(local)) connection(local).drain();
  connections_.erase(local);
  watchers_.erase(local);
  ++ended_;
  std::erase_if(awaiting_node_keys_, [](const auto& entry) { return entry.second.abandoned(); });
  refuse_hopeless_waits();
}

void Server::ranks_failed(const IdSet& ranks) {
  barriers_.ranks_failed(ranks);
  for (const auto local : watchers_) connection(local).push(failure_notice(ranks));
}

void Server::serve(Rank rank, const Call& call) {
  struct Command {
    std::string_view one;
    std::string_view two;
    Handler handler;
  };
  static constexpr std::array<Command, 23> commands{{
      {"get", "kvs-get", &Server::get},
      {"put", "kvs-put", &Server::put},
      {"barrier_in", "kvs-fence", &Server::barrier},
      {"init", "", &Server::init},
      {"get_maxes", "", &Server::describe},
      {"get_appnum", "", &Server::describe},
      {"get_universe_size", "", &Server::describe},
      {"get_my_kvsname", "", &Server::describe},
      {"", "fullinit", &Server::describe},
      {"", "job-getid", &Server::describe},
      {"", "job-connect", &Server::describe},
      {"", "job-disconnect", &Server::describe},
      {"", "info-getjobattr", &Server::get},
      {"", "info-putnodeattr", &Server::put_on_node},
      {"", "info-getnodeattr", &Server::get_on_node},
      {"", "ring", &Server::ring},
      {"publish_name", "name-publish", &Server::publish},
      {"lookup_name", "name-lookup", &Server::lookup},
      {"unpublish_name", "name-unpublish", &Server::unpublish},
      {"spawn", "spawn", &Server::spawn},
      {"muster_watch", "", &Server::watch},
      {"finalize", "finalize", &Server::finalize},
      {"abort", "abort", &Server::abort},
  }};
  const std::string& name = call.request().command;
  const auto* const found = std::ranges::find(
      commands, name, call.version() == Version::one ? &Command::one : &Command::two);
  if (name.empty() || found == commands.end()) throw Error("an unknown command: " + excerpt(name));
  (this->*found->handler)(rank, call);
}

void Server::end_job(Rank rank, std::int64_t code, std::string cause) {
  messenger_.request(
      messenger_.self(),
      wire::Abort{{launch_.job, rank}, static_cast<std::int32_t>(code), std::move(cause)},
      [](const auto& /*result*/) {});
}

void Server::enter_phase(Rank rank, wire::Phase phase, const Call& call, Call::Fields fields) {
  messenger_.request(
      messenger_.self(), wire::EnterPhase{{launch_.job, rank}, phase},
      [call, fields = std::move(fields)](const auto& /*result*/) { call.reply(fields); });
}

std::string Server::job_name(JobId job) const {
  return fmt::format("muster-{}-{}", launch_.pool_token, job);
}

// Ranks beyond the slots are started all the same, but programs size their pools of workers by
// this.
std::string Server::universe() const {
  const auto size =
      launch_.spec.universe.value_or(std::max(launch_.plan.universe, launch_.plan.size()));
  // A spawned job's universe holds its parent too, or programs conclude that nobody spawned them.
  return std::to_string(launch_.parent ? std::max(size, launch_.plan.size() + 1) : size);
}

void Server::init(Rank rank, const Call& call) {
  const auto version = call.request().number("pmi_version");
  if (version != 1 && version != 2) throw Error(fmt::format("an init for version {}", version));
  // Clients that know 1.2 ask for 1.1 too, and those that don't ignore the answer.
  enter_phase(
      rank, wire::Phase::joined, call,
      {{"pmi_version", std::to_string(version)}, {"pmi_subversion", version == 1 ? "2" : "0"}});
}

void Server::describe(Rank rank, const Call& call) {
  using std::to_string;
  const std::string& asked = call.request().command;
  if (asked == "get_maxes") {
    return call.reply({{"kvsname_max", to_string(longest_job_name)},
                       {"keylen_max", to_string(longest_key)},
                       {"vallen_max", to_string(longest_value)}});
  }
  if (asked == "get_appnum") return call.reply({{"appnum", to_string(launch_.plan.app_of(rank))}});
  if (asked == "get_universe_size") return call.reply({{"size", universe()}});
  if (asked == "get_my_kvsname") return call.reply({{"kvsname", job_name(launch_.job)}});
  if (asked == "job-getid") return call.reply({{"jobid", job_name(launch_.job)}});
  if (asked == "job-connect") return call.reply({{"kvscopy", "FALSE"}});
  if (asked == "job-disconnect") return call.reply();
  Call::Fields fields{{"pmi-version", "2"},
                      {"pmi-subversion", "0"},
                      {"rank", to_string(rank)},
                      {"size", to_string(launch_.plan.size())},
                      {"appnum", to_string(launch_.plan.app_of(rank))},
                      {"debugged", "FALSE"},
                      {"pmiverbose", "FALSE"}};
  if (launch_.parent) fields.emplace_back("spawner-jobid", job_name(launch_.parent->job));
  call.reply(std::move(fields));
}

void Server::finalize(Rank rank, const Call& call) {
  enter_phase(rank, wire::Phase::finalized, call, {});
}

// MPICH sends a code and no text of use; Slurm's client sends text and no code.
// libmuster, which is no MPI, adds by=library.
void Server::abort(Rank rank, const Call& call) {
  const Message& request = call.request();
  if (request.find("exitcode") != nullptr) {
    const auto code = request.number("exitcode");
    const char* const act = request.find("by") == nullptr ? "called MPI_Abort" : "aborted the job";
    return end_job(rank, code, fmt::format("{} with code {}", act, code));
  }
  const std::string* const text = request.find("msg");
  end_job(rank, 1, text == nullptr ? "aborted the job" : "aborted the job: " + excerpt(*text));
}

void Server::watch(Rank rank, const Call& call) {
  const auto local = std::ranges::lower_bound(ranks_, rank) - ranks_.begin();
  watchers_.insert(local);
  call.reply();
  if (!barriers_.failed().empty()) connection(local).push(failure_notice(barriers_.failed()));
}

}  // namespace muster::pmi
