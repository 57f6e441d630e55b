#pragma once

#include "pmix/server.hpp"

// What libpmix asks of its host. An upcall comes on libpmix's thread: it copies its arguments, and
// goes on through Server::defer.
namespace muster::pmix {

void offer_life_cycle(pmix_server_module_t& upcalls);   // Finalize, abort, clean-up.
void offer_collectives(pmix_server_module_t& upcalls);  // And fetching one rank's data.
void offer_names(pmix_server_module_t& upcalls);
void offer_spawn(pmix_server_module_t& upcalls);
void offer_queries(pmix_server_module_t& upcalls);
void offer_tools(pmix_server_module_t& upcalls);
void offer_log(pmix_server_module_t& upcalls);
// Once libpmix has started.
void take_over_log(const Api& api);
// Once a tool has come.
void serve_tool(Server& server);

// Defers the task for a client that is a rank. A tool is refused.
pmix_status_t defer_for_rank(const pmix_proc_t& client,
                             std::function<void(Server&, const wire::Party&)> task);

}  // namespace muster::pmix
