#include <fmt/core.h>

#include "base/text.hpp"
#include "pmix/upcalls/upcalls.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

pmix_status_t on_finalized(const pmix_proc_t* client, void* /*object*/, pmix_op_cbfunc_t callback,
                           void* data) {
  const auto finalize = [=](Server& server, const wire::Party& who) {
    server.messenger().request(
        server.agent(), wire::EnterPhase{{who.job, who.rank}, wire::Phase::finalized},
        [=, &server](const auto&) { server.library().answer(callback, data, PMIX_SUCCESS); });
  };
  return defer_for_rank(*client, finalize) == PMIX_SUCCESS ? PMIX_SUCCESS
                                                           : PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t on_abort(const pmix_proc_t* client, void* /*object*/, int code, const char* message,
                       pmix_proc_t* /*victims*/, std::size_t /*count*/, pmix_op_cbfunc_t callback,
                       void* data) {
  const std::string_view words = trim(message == nullptr ? "" : message);
  std::string cause = fmt::format("called MPI_Abort with code {}", code);
  if (!words.empty() && words != "N/A") cause += fmt::format(": {}", words);
  return defer_for_rank(*client, [=](Server& server, const wire::Party& who) {
    server.messenger().request(server.agent(), wire::Abort{{who.job, who.rank}, code, cause},
                               [=, &server](const auto& done) {
                                 server.library().answer(callback, data, status_of(done));
                               });
  });
}

// libpmix removes the files that ranks register, but only if its host has this upcall.
pmix_status_t on_job_control(const pmix_proc_t* /*client*/, const pmix_proc_t* /*targets*/,
                             std::size_t /*target_count*/, const pmix_info_t* /*directives*/,
                             std::size_t /*count*/, pmix_info_cbfunc_t /*callback*/,
                             void* /*data*/) {
  return PMIX_ERR_NOT_SUPPORTED;
}

}  // namespace

pmix_status_t defer_for_rank(const pmix_proc_t& client,
                             std::function<void(Server&, const wire::Party&)> task) {
  const auto name = JobName::parse(client.nspace);
  if (!name) return PMIX_ERR_NOT_SUPPORTED;
  Server::defer([name = *name, rank = client.rank, task = std::move(task)](Server& server) {
    task(server, {name.pool, name.family, name.job, rank, server.agent().rank});
  });
  return PMIX_SUCCESS;
}

void offer_life_cycle(pmix_server_module_t& upcalls) {
  upcalls.client_finalized = on_finalized;
  upcalls.abort = on_abort;
  upcalls.job_control = on_job_control;
}

}  // namespace muster::pmix
