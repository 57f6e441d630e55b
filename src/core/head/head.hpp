#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <vector>

#include "core/head/family.hpp"
#include "core/head/tool_desk.hpp"

namespace muster::core {

// The pool's job table: takes jobs from clients, finds them room, and follows them to their end.
class Head {
 public:
  struct Setup {
    std::string pool_name;
    std::string pool_token;
    bool shared = false;  // Jobs queue for cores of their own. Otherwise one job has it all.
    std::vector<plan::HostEntry> hosts;
    std::string own_name;
    plan::Topology own_topology;
    // Throws Error. `attachment` is what came with the Submit.
    std::function<std::unique_ptr<Console>(JobId family, const wire::Submit&,
                                           const std::shared_ptr<wire::Attachment>&)>
        open_console;
    std::function<std::uint16_t()> free_port;
  };

  Head(Messenger& messenger, Setup setup);

  void client_left(Name client);
  // As if every job's caller had got the signal.
  void signal_all(int signal);
  // Ends every job, and calls back once their callers have been told.
  void stop(std::function<void()> stopped);

 private:
  using Ticket = std::pair<Name, std::uint64_t>;

  void serve_clients();
  void serve_hosts();
  template <class Message>
  void for_job(auto handler);
  template <class Message>
  void for_ticket(auto handler);

  void submit(wire::Submit submit, Responder<wire::Submit> caller);
  void remove(JobId family, Ticket ticket);
  void dispatch();
  bool try_start(Family& family, bool may_start);
  void spawn(wire::Spawn spawn, const Responder<wire::Spawn>& spawner);
  void place_spawned(JobId id);
  void hosts_lost(const wire::HostsLost& lost);
  void when_settled(std::function<void()> task);
  void settle();
  void show_progress(Name client);

  Messenger& messenger_;
  Setup setup_;
  Roster roster_;
  Office office_;
  std::map<JobId, std::unique_ptr<Family>> families_;
  std::map<Ticket, Family*> tickets_;
  std::list<JobId> queue_;
  std::size_t overtaken_ = 0;  // How often the job at the front of the queue has been.
  std::uint64_t finished_ = 0;
  std::vector<std::function<void()>> after_settling_;
  std::map<Name, Handle> progress_;
  std::function<void()> stopped_;
  ToolDesk tools_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
