#include "base/text.hpp"
#include "pmix/patience.hpp"
#include "pmix/upcalls/upcalls.hpp"
#include "pmix/values.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

std::optional<wire::Range> range_in(const Directives& directives) {
  switch (directives.number(PMIX_RANGE).value_or(PMIX_RANGE_UNDEF)) {
    case PMIX_RANGE_PROC_LOCAL:
      return wire::Range::process;
    case PMIX_RANGE_CUSTOM:
      return wire::Range::custom;
    case PMIX_RANGE_LOCAL:
      return wire::Range::host;
    case PMIX_RANGE_NAMESPACE:
      return wire::Range::job;
    case PMIX_RANGE_SESSION:
      return wire::Range::session;
    case PMIX_RANGE_GLOBAL:
      return wire::Range::global;
    case PMIX_RANGE_RM:
      return wire::Range::runtime;
    default:
      return std::nullopt;
  }
}

wire::Persistence persistence_in(const Directives& directives) {
  switch (directives.number(PMIX_PERSISTENCE).value_or(PMIX_PERSIST_PROC)) {
    case PMIX_PERSIST_INDEF:
      return wire::Persistence::indefinite;
    case PMIX_PERSIST_FIRST_READ:
      return wire::Persistence::first_read;
    case PMIX_PERSIST_APP:
      return wire::Persistence::job;
    case PMIX_PERSIST_SESSION:
      return wire::Persistence::session;
    default:
      return wire::Persistence::process;
  }
}

std::vector<Name> audience_in(const Directives& directives) {
  const pmix_value_t* const value = directives.find(PMIX_EVENT_CUSTOM_RANGE);
  std::span<const pmix_proc_t> procs;
  if (value != nullptr && value->type == PMIX_PROC) procs = {value->data.proc, 1};
  if (value != nullptr && value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_PROC) {
    procs = {static_cast<const pmix_proc_t*>(value->data.darray->array), value->data.darray->size};
  }
  std::vector<Name> audience;
  for (const pmix_proc_t& proc : procs) {
    const Rank rank = proc.rank == PMIX_RANK_WILDCARD ? wire::Publish::whole_job : proc.rank;
    if (const auto job = JobName::parse(proc.nspace)) audience.push_back({job->job, rank});
  }
  return audience;
}

template <class Request>
pmix_status_t ask_head(const pmix_proc_t& client, Request request, pmix_op_cbfunc_t callback,
                       void* data) {
  return defer_for_rank(client, [=](Server& server, const wire::Party& who) mutable {
    request.who = who;
    server.messenger().request(Name::head(), request, [=, &server](const auto& done) {
      server.library().answer(callback, data, status_of(done));
    });
  });
}

pmix_status_t on_publish(const pmix_proc_t* client, const pmix_info_t* infos, std::size_t count,
                         pmix_op_cbfunc_t callback, void* data) {
  const Directives directives(infos, count);
  wire::Publish publish{.range = range_in(directives).value_or(wire::Range::session),
                        .persistence = persistence_in(directives),
                        .audience = audience_in(directives)};
  for (const pmix_info_t& info : directives) {
    if (std::string_view(info.key).starts_with("pmix.")) continue;  // A directive.
    publish.entries.push_back({info.key, to_wire(Server::api(), info.value)});
  }
  return ask_head(*client, std::move(publish), callback, data);
}

pmix_status_t on_unpublish(const pmix_proc_t* client, char** keys, const pmix_info_t* infos,
                           std::size_t count, pmix_op_cbfunc_t callback, void* data) {
  return ask_head(*client, wire::Unpublish{{}, strings_of(keys), range_in({infos, count})},
                  callback, data);
}

// Open MPI's two sides meet by "JOB.RANK:TAG:accept" and "...:connect", and wait ten minutes for
// each other. Where it is known which job has to come, the wait ends with that job.
Hope hope_for(Server& server, const wire::Lookup& lookup) {
  if (lookup.keys.size() != 1 || lookup.wait == 0) return nullptr;
  const std::string& key = lookup.keys.front();
  const auto parts = split(key, ':');
  if (parts.size() != 3) return nullptr;
  const auto tell = [&server, job = lookup.who.job](const char* text) {
    server.messenger().send(Name::head(), wire::Notice{job, text, text});
  };
  if (const auto child = server.awaited_children().extract(key.substr(0, key.rfind(':')))) {
    return [&server, tell, job = child.mapped()](const auto& answer) {
      server.messenger().request(Name::head(), wire::DescribeJob{job}, [=](const auto& found) {
        if (!found) tell("muster: a spawned job ended without calling MPI_Init\n");
        answer(static_cast<bool>(found));
      });
    };
  }
  const auto owner = split(parts[0], '.');
  if (parts[2] != "accept" || owner.size() != 2 || !parse_number<std::uint32_t>(owner[0]))
    return nullptr;
  return [&server, tell, who = lookup.who, job = std::string(owner[0])](const auto& answer) {
    server.jobs().is_running(who, job, [=](bool running) {
      if (!running) {
        tell(
            "muster: cannot connect: the port's job has ended, or doesn't share names with this "
            "one (--share-names, --names)\n");
      }
      answer(running);
    });
  };
}

void answer_lookup(Server& server, pmix_lookup_cbfunc_t callback, void* data,
                   Result<wire::Lookup::Reply> reply) {
  Infos owner;
  std::vector<pmix_pdata_t> found;
  for (wire::Publication& name : reply ? std::span(reply->found) : std::span<wire::Publication>()) {
    const wire::Party& from = name.publisher;
    pmix_pdata_t& entry = found.emplace_back();
    entry.proc = Proc{JobName{from.pool, from.family, from.job}.text(), from.rank}.raw();
    name.key.copy(entry.key, PMIX_MAX_KEYLEN);
    entry.value = from_wire(server.library().api(), std::move(name.value), owner);
  }
  server.library().run_inside([=, status = status_of(reply), kept = std::move(owner)]() mutable {
    callback(status, found.data(), found.size(), data);
  });
}

pmix_status_t on_lookup(const pmix_proc_t* client, char** keys, const pmix_info_t* infos,
                        std::size_t count, pmix_lookup_cbfunc_t callback, void* data) {
  const Directives directives(infos, count);
  wire::Lookup lookup{.keys = strings_of(keys),
                      .range = range_in(directives).value_or(wire::Range::session)};
  // It is a flag, or the number of keys to wait for, where 0 means all.
  const auto wanted = directives.number(PMIX_WAIT);
  if (wanted || directives.flag(PMIX_WAIT)) {
    lookup.wait =
        wanted.value_or(0) > 0 ? static_cast<std::uint32_t>(wanted.value_or(0)) : UINT32_MAX;
  }
  if (const auto seconds = directives.number(PMIX_TIMEOUT); seconds && *seconds > 0) {
    lookup.timeout = std::chrono::seconds(*seconds);
  }
  return defer_for_rank(*client, [=](Server& server, const wire::Party& who) mutable {
    lookup.who = who;
    look_up_while(server, lookup, hope_for(server, lookup), [=, &server](auto reply) {
      answer_lookup(server, callback, data, std::move(reply));
    });
  });
}

}  // namespace

void offer_names(pmix_server_module_t& upcalls) {
  upcalls.publish = on_publish;
  upcalls.lookup = on_lookup;
  upcalls.unpublish = on_unpublish;
}

}  // namespace muster::pmix
