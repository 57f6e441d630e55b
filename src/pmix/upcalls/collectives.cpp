#include <cstdlib>

#include "base/text.hpp"
#include "os/self.hpp"
#include "pmix/gather.hpp"
#include "pmix/upcalls/upcalls.hpp"

namespace muster::pmix {
namespace {

using Pieces = Result<std::vector<Bytes>>;

// Gathers, unless a member here was lost while the others waited.
void defer_gather(Gathering gathering, const Directives& directives,
                  std::function<void(Server&, Pieces)> done) {
  const bool whole = directives.number(PMIX_LOCAL_COLLECTIVE_STATUS).value_or(0) == PMIX_SUCCESS;
  Server::defer(
      [whole, gathering = std::move(gathering), done = std::move(done)](Server& server) mutable {
        if (!whole) return done(server, Failure{Failure::Kind::unreachable, "a member is gone"});
        gather(server, std::move(gathering),
               [&server, done](Pieces pieces) { done(server, std::move(pieces)); });
      });
}

pmix_status_t on_fence(const pmix_proc_t* procs, std::size_t proc_count, const pmix_info_t* infos,
                       std::size_t count, char* bytes, std::size_t size,
                       pmix_modex_cbfunc_t callback, void* data) {
  const std::unique_ptr<char, void (*)(void*)> owner(bytes, std::free);
  const Directives directives(infos, count);
  defer_gather({"fence", members_of({procs, proc_count}), Bytes(bytes, bytes + size),
                directives.flag(PMIX_COLLECT_DATA)},
               directives, [=](Server& server, const Pieces& pieces) {
                 server.library().answer(
                     callback, data, pieces ? Result<Bytes>(join(*pieces, "")) : pieces.failure());
               });
  return PMIX_SUCCESS;
}

template <bool Connecting>
pmix_status_t on_connect(const pmix_proc_t* procs, std::size_t proc_count, const pmix_info_t* infos,
                         std::size_t count, pmix_op_cbfunc_t callback, void* data) {
  defer_gather(
      {Connecting ? "connect" : "disconnect", members_of({procs, proc_count}), {}, Connecting},
      {infos, count}, [=](Server& server, const Pieces& pieces) {
        server.library().answer(callback, data, status_of(pieces));
      });
  return PMIX_SUCCESS;
}

// Each helper's piece of a group starts with a random number, and the least is the context id. So
// no counter has to be shared, not even between launches.
constexpr std::size_t id_digits = 15;

Infos describe_group(const std::vector<Bytes>& pieces, std::vector<pmix_proc_t> members) {
  std::size_t id = SIZE_MAX;
  Bytes endpoints;
  for (const Bytes& piece : pieces) {
    id = std::min<std::size_t>(id, std::stoull(piece.substr(0, id_digits), nullptr, 16) + 1);
    endpoints += piece.substr(id_digits);
  }
  Infos infos;
  infos.size(PMIX_GROUP_CONTEXT_ID, id).array(PMIX_GROUP_MEMBERSHIP, PMIX_PROC, std::move(members));
  if (!endpoints.empty()) {
    // libpmix frees these bytes, though nothing else that it is given.
    auto* const bytes = static_cast<char*>(std::malloc(endpoints.size()));  // NOLINT(*-no-malloc)
    infos.add(PMIX_GROUP_ENDPT_DATA, PMIX_BYTE_OBJECT).data.bo = {
        bytes, endpoints.copy(bytes, endpoints.size())};
  }
  return infos;
}

pmix_status_t on_group(pmix_group_operation_t operation, char* name, const pmix_proc_t* procs,
                       std::size_t proc_count, const pmix_info_t* infos, std::size_t count,
                       pmix_info_cbfunc_t callback, void* data) {
  const Directives directives(infos, count);
  const bool constructing = operation == PMIX_GROUP_CONSTRUCT;
  // Told to wait for this one, libpmix 5 would make the upcall a second time.
  if (!constructing && directives.flag(PMIX_GROUP_LOCAL_ONLY)) return PMIX_OPERATION_SUCCEEDED;
  Bytes piece = os::random_token(id_digits);
  if (const pmix_value_t* const endpoints = directives.find(PMIX_GROUP_ENDPT_DATA)) {
    piece.append(endpoints->data.bo.bytes, endpoints->data.bo.size);
  }
  const std::vector<pmix_proc_t> members(procs, procs + proc_count);
  defer_gather({(constructing ? "construct " : "destruct ") + std::string(name),
                members_of(members), std::move(piece), constructing},
               directives, [=](Server& server, const Pieces& pieces) {
                 server.library().answer(
                     callback, data, status_of(pieces),
                     pieces && constructing ? describe_group(*pieces, members) : Infos());
               });
  return PMIX_SUCCESS;
}

void fetch_puts(Server& server, const Proc& proc, const std::function<void(Result<Bytes>)>& done) {
  const Job* const job = server.jobs().find(proc.job);
  const Failure missing{Failure::Kind::not_found, "no such rank"};
  if (job == nullptr) return done(missing);
  // libpmix has all there is about the job as a whole.
  if (proc.rank == PMIX_RANK_WILDCARD) return done(Bytes());
  if (const auto brought = job->puts.find(proc.rank); brought != job->puts.end()) {
    return done(brought->second);
  }
  const plan::Plan& plan = job->launch.plan;
  if (proc.rank >= plan.size() || server.jobs().find_relative(job->name) == nullptr) {
    return done(missing);
  }
  server.messenger().request(Name::agent(plan.host_of(plan.node_of(proc.rank))),
                             wire::Fetch{{job->name.job, proc.rank}},
                             [done, missing](Result<wire::Fetch::Reply> reply) {
                               reply ? done(std::move(reply->data)) : done(missing);
                             });
}

pmix_status_t on_direct_modex(const pmix_proc_t* owner, const pmix_info_t* /*infos*/,
                              std::size_t /*count*/, pmix_modex_cbfunc_t callback, void* data) {
  Server::defer([=, proc = Proc::of(*owner)](Server& server) {
    server.jobs().resolve({proc.job}, [=, &server](const auto&) {
      fetch_puts(server, proc, [=, &server](Result<Bytes> puts) {
        server.library().answer(callback, data, std::move(puts));
      });
    });
  });
  return PMIX_SUCCESS;
}

}  // namespace

void offer_collectives(pmix_server_module_t& upcalls) {
  upcalls.fence_nb = on_fence;
  upcalls.connect = on_connect<true>;
  upcalls.disconnect = on_connect<false>;
  upcalls.group = on_group;
  upcalls.direct_modex = on_direct_modex;
}

}  // namespace muster::pmix
