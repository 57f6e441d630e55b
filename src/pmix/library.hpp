#pragma once

#include <pmix.h>
#include <pmix_server.h>

#include <functional>
#include <string>

#include "os/fd.hpp"
#include "os/library.hpp"
#include "pmix/infos.hpp"

namespace muster::pmix {

// The functions of one libpmix. Throws Error if it is older than PMIx 4.
struct Api {
  explicit Api(const std::string& path) : file(path) {}

  os::Library file;
  MUSTER_IMPORT(file, PMIx_server_init);
  MUSTER_IMPORT(file, PMIx_server_register_nspace);
  MUSTER_IMPORT(file, PMIx_server_deregister_nspace);
  MUSTER_IMPORT(file, PMIx_server_register_client);
  MUSTER_IMPORT(file, PMIx_server_deregister_client);
  MUSTER_IMPORT(file, PMIx_server_deregister_resources);
  MUSTER_IMPORT(file, PMIx_server_dmodex_request);
  MUSTER_IMPORT(file, PMIx_server_generate_locality_string);
  MUSTER_IMPORT(file, PMIx_server_IOF_deliver);
  MUSTER_IMPORT(file, PMIx_Notify_event);
  MUSTER_IMPORT(file, PMIx_Data_pack);
  MUSTER_IMPORT(file, PMIx_Data_unpack);
  MUSTER_IMPORT(file, PMIx_Error_string);
};

// The server side of libpmix, running on a thread of its own. A process can have only one.
class Library {
 public:
  // `folder` is private, and for this alone. Throws Error.
  Library(Api api, const pmix_server_module_t& upcalls, const std::string& folder,
          const std::string& host_name);

  [[nodiscard]] const Api& api() const { return api_; }
  // Throws Error unless the status is a success.
  void check(pmix_status_t status, std::string_view what) const;
  // A new connection to it. It has no port that anyone else could reach.
  [[nodiscard]] os::Fd connect() const;
  // Which caches, cores and so on these CPUs belong to.
  const std::string& locality(const IdSet& cpus);

  // Runs the task on libpmix's thread, after all calls made so far. Answers to upcalls go this way,
  // since several of libpmix's callbacks write to the client without a lock.
  void run_inside(std::function<void()> task) const;
  void answer(pmix_op_cbfunc_t callback, void* data, pmix_status_t status) const;
  void answer(pmix_modex_cbfunc_t callback, void* data, Result<Bytes> result) const;
  void answer(pmix_info_cbfunc_t callback, void* data, pmix_status_t status, Infos infos) const;

 private:
  Api api_;
  os::Fd folder_;
  std::map<IdSet, std::string> localities_;
};

// For a call that takes a pmix_op_cbfunc_t: pass `run`, and what `hold` returns as its data.
struct Completion {
  static void* hold(std::function<void()> task);
  static void run(pmix_status_t status, void* held);
};

}  // namespace muster::pmix
