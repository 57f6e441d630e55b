#include "wire/tools.hpp"

#include <unistd.h>

#include <future>

#include "pmix/upcalls/upcalls.hpp"

namespace muster::pmix {
namespace {

// The agent has already checked whose it is.
void on_tool(pmix_info_t* infos, std::size_t count, pmix_tool_connection_cbfunc_t callback,
             void* data) {
  const Directives directives(infos, count);
  pmix_proc_t name =
      Proc{directives.text(PMIX_NSPACE).value_or("tool-" + std::to_string(::getpid())),
           static_cast<Rank>(directives.number(PMIX_RANK).value_or(0))}
          .raw();
  callback(PMIX_SUCCESS, &name, data);
}

// The reply is the head's flow control, so it waits until the tool has taken what came before.
void deliver(Server& server, wire::Tapped output, const core::Responder<wire::Tapped>& head) {
  const auto tap = server.tool()->taps.find(output.tap);
  if (tap == server.tool()->taps.end()) return;  // The head takes the bytes back.
  if (output.bytes.empty()) return head.reply({});
  struct Delivery {
    pmix_proc_t source;
    Bytes bytes;
    pmix_byte_object_t object;
    std::optional<core::Responder<wire::Tapped>> head;
  };
  const auto delivery = std::make_shared<Delivery>(
      Delivery{Proc{tap->second.text(), output.rank}.raw(), std::move(output.bytes), {}, head});
  delivery->object = {delivery->bytes.data(), delivery->bytes.size()};
  const auto acknowledge = [delivery](Server& owner) {
    owner.tool()->relay->when_caught_up(
        [asker = *std::exchange(delivery->head, std::nullopt)] { asker.reply({}); });
  };
  server.library().api().PMIx_server_IOF_deliver(
      &delivery->source,
      output.stream == wire::Stream::out ? PMIX_FWD_STDOUT_CHANNEL : PMIX_FWD_STDERR_CHANNEL,
      &delivery->object, nullptr, 0, Completion::run,
      Completion::hold([acknowledge] { Server::defer(acknowledge); }));
}

void subscribe(Server& server, const JobName& job, const wire::Subscribe& request,
               std::promise<pmix_status_t>& outcome) {
  if (server.tool() == nullptr) return outcome.set_value(PMIX_ERR_NOT_SUPPORTED);
  server.messenger().request(Name::head(), request, [&, job](const auto& reply) {
    if (reply) server.tool()->taps[reply->tap] = job;
    outcome.set_value(status_of(reply));
  });
}

// libpmix doesn't say which one has ended, so the taps close with the last.
void end_pull(Server& server) {
  if (server.tool() == nullptr || --server.tool()->pulls > 0) return;
  for (const auto& [tap, job] : std::exchange(server.tool()->taps, {})) {
    server.messenger().request(Name::head(), wire::Unsubscribe{job.job, tap}, [](const auto&) {});
  }
}

// libpmix frees the request as soon as this returns, so it alone has to wait for its answer. Only
// the tool is held up by that.
pmix_status_t on_pull(const pmix_proc_t* procs, std::size_t proc_count, const pmix_info_t* infos,
                      std::size_t count, pmix_iof_channel_t channels, pmix_op_cbfunc_t /*callback*/,
                      void* /*data*/) {
  const Directives directives(infos, count);
  if (directives.flag(PMIX_IOF_STOP)) {
    Server::defer(end_pull);
    return PMIX_OPERATION_SUCCEEDED;
  }
  for (const auto& [job, ranks] : members_of({procs, proc_count})) {
    const auto name = JobName::parse(job);
    if (!name) return PMIX_ERR_NOT_FOUND;
    const wire::Subscribe request{name->job, ranks, (channels & PMIX_FWD_STDOUT_CHANNEL) != 0,
                                  (channels & PMIX_FWD_STDERR_CHANNEL) != 0,
                                  directives.flag(PMIX_IOF_REDIRECT)};
    std::promise<pmix_status_t> outcome;
    Server::defer([&](Server& server) { subscribe(server, *name, request, outcome); });
    if (const pmix_status_t status = outcome.get_future().get(); status != PMIX_SUCCESS)
      return status;
  }
  Server::defer([](Server& server) {
    if (server.tool() != nullptr) ++server.tool()->pulls;
  });
  return PMIX_OPERATION_SUCCEEDED;
}

}  // namespace

void serve_tool(Server& server) {
  server.keep(
      server.messenger().serve<wire::Tapped>([&server](wire::Tapped output, const auto& head) {
        deliver(server, std::move(output), head);
      }));
}

void offer_tools(pmix_server_module_t& upcalls) {
  upcalls.tool_connected = on_tool;
  upcalls.iof_pull = on_pull;
}

}  // namespace muster::pmix
