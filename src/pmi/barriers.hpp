#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "core/messaging/messenger.hpp"
#include "pmi/store.hpp"
#include "wire/job.hpp"

namespace muster::pmi {

// One job's barriers on one host, over all its ranks or some. Each carries the store's news between
// its hosts. One that can never complete fails the job: PMI clients don't survive a failed barrier.
class Barriers {
 public:
  struct Group {
    IdSet ranks;
    std::string tag;  // Barriers with the same ranks and tag pair up in each rank's own order.
    auto operator<=>(const Group&) const = default;
  };

  Barriers(core::Messenger& messenger, const wire::Launch& launch, IdSet local, Store& store);

  // `rank` is local, and one of the group. `released` may be called inside this call.
  void enter(Rank rank, const Group& group, std::function<void()> released);
  // The job goes on without these. Barriers do too, if it was started to be told of them.
  void ranks_failed(const IdSet& ranks);
  [[nodiscard]] const IdSet& failed() const { return failed_; }

 private:
  struct Round {
    IdSet missing;  // Local ranks.
    std::vector<std::function<void()>> waiters;
    std::uint64_t exchange = 0;  // Which exchange with other hosts it waits for; 0: none yet.
    std::size_t failures = 0;    // How many ranks had failed when that began.
  };

  [[nodiscard]] IdSet expected(const IdSet& ranks) const;
  void advance(const Group& group);
  void exchange(const Group& group, Round& round, const IdSet& hosts);
  void release(const Group& group);
  void watch_for_stall();
  void check_departures();
  void fail_job(const IdSet& ranks, const std::string& cause);

  core::Messenger& messenger_;
  const wire::Launch& launch_;
  IdSet local_;
  Store& store_;
  std::map<Group, std::list<Round>> rounds_;  // Oldest first.
  std::uint64_t exchanges_ = 0;
  IdSet failed_;
  IdSet departed_;
  bool said_waiting_ = false;
  bool awaiting_departures_ = false;
  Handle stall_;
  Lifetime lifetime_;
};

}  // namespace muster::pmi
