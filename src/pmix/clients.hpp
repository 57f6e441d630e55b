#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "pmix/jobs.hpp"
#include "pmix/relay.hpp"
#include "pmix/traffic.hpp"

namespace muster::pmix {

// One job's connections to libpmix, and when libpmix hears that one has ended. It then fails every
// collective under way that names the client's rank, so the moment matters:
// - A dying process closes its sockets before it can be waited for. A rank whose fence failed at
//   once could be taken for the first to fail, so the news waits for the exit.
// - After a client that finalized, its rank may run another, for which others wait in a fence
//   already. So that news waits until no client awaits an answer, or for the exit.
// - If two ends reach libpmix together, each may complete the same collective, which is then freed
//   twice. So unless none is under way, it hears of one only when it is done with the last.
class Clients {
 public:
  using Seen = std::function<void(Rank, Observer::Seen)>;
  // The ends that libpmix is to hear of, from all jobs. It has been told of the first.
  using Departures = std::list<Relay*>;

  // `emptied` is called whenever libpmix is done with the last one. It may destroy this.
  Clients(os::Loop& loop, const Job& job, Departures& departures, Seen seen,
          std::function<void()> emptied);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients() = default;

  void add(Rank rank, os::Fd socket, os::Fd library, std::string_view greeting);
  void rank_gone(Rank rank);
  // As in Relay, for them all.
  void catch_up();
  void hang_up();
  [[nodiscard]] bool empty() const { return all_.empty(); }

 private:
  struct Client {
    Rank rank = 0;
    std::unique_ptr<Relay> relay;
    bool finalized = false;
    bool asking = false;  // It spoke last.
    Handle patience;
    std::optional<Departures::iterator> turn;
  };
  using ByRank = std::multimap<Rank, Client*>;

  void set_asking(Client& client, bool asking);
  void left(Client& client);
  void closed(std::list<Client>::iterator client);
  void let_go(ByRank& clients, Rank rank);
  void depart(Client& client);

  os::Loop& loop_;
  const Job& job_;
  Departures& departures_;
  Seen seen_;
  std::function<void()> emptied_;
  std::list<Client> all_;
  std::size_t asking_ = 0;
  // Those that have left, unknown to libpmix: without finalizing, and after it.
  ByRank lost_;
  ByRank finished_;
};

}  // namespace muster::pmix
