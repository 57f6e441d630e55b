#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "pmix/clients.hpp"
#include "pmix/helper.hpp"
#include "pmix/jobs.hpp"
#include "pmix/relay.hpp"

namespace muster::pmix {

// A tool has a helper to itself, which ends with it.
struct Tool {
  std::unique_ptr<Relay> relay;
  std::size_t pulls = 0;  // Its requests for output that are still open.
  std::map<std::uint64_t, JobName> taps;
};

// A helper's state, and its dealings with its agent. The files in upcalls/ serve libpmix from it.
class Server {
 public:
  Server(os::Loop& loop, core::Messenger& messenger, Api api, const HelperSetup& setup);

  // From libpmix's thread: goes on with the task on the helper's own. Copy the arguments first.
  static void defer(std::function<void(Server&)> task);
  // For the few things that are safe on that thread.
  static const Api& api();

  os::Loop& loop() { return loop_; }
  core::Messenger& messenger() { return messenger_; }
  Library& library() { return library_; }
  Jobs& jobs() { return jobs_; }
  [[nodiscard]] Name agent() const { return Name::agent(messenger_.self().rank); }
  // The jobs that ranks here have spawned and not yet met, by the port that they will come to.
  std::map<std::string, JobId>& awaited_children() { return awaited_children_; }
  [[nodiscard]] const std::string& host_name() const { return host_name_; }
  // Null in a helper of ranks.
  Tool* tool() { return tool_ ? &*tool_ : nullptr; }

  // What a rank here has put. It must have committed.
  void read_puts(const Job& job, Rank rank, std::function<void(Result<Bytes>)> done);
  void keep(Handle handler) { handlers_.push_back(std::move(handler)); }

 private:
  void admit(const wire::Admit& client, os::Fd socket);
  Clients& clients_of(Job& job);
  void committed(Job& job, Rank rank);
  void fetch(Name rank, const core::Responder<wire::Fetch>& asker);
  void dismiss(JobId job, const core::Responder<wire::Dismiss>& asker);
  void finish_dismissal(JobId job);
  void tell_of_failure(const wire::RanksFailed& failed);

  os::Loop& loop_;
  core::Messenger& messenger_;
  std::string host_name_;
  Library library_;
  Jobs jobs_;
  Clients::Departures departures_;
  std::map<JobId, Clients> clients_;
  std::map<JobId, core::Responder<wire::Dismiss>> dismissals_;
  std::map<std::string, JobId> awaited_children_;
  std::optional<Tool> tool_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::pmix
