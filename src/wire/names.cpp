#include "wire/names.hpp"

#include "wire/archive.hpp"
#include "wire/name_server.hpp"

namespace muster::wire {

Party party_of(const Launch& launch, Rank rank) {
  return {.pool = launch.pool_token,
          .family = launch.family,
          .job = launch.job,
          .rank = rank,
          .host = launch.plan.host_of(launch.plan.node_of(rank))};
}

MUSTER_CODEC(Publish);
MUSTER_CODEC(Lookup);
MUSTER_CODEC(Lookup::Reply);
MUSTER_CODEC(Unpublish);
MUSTER_CODEC(ListNames);
MUSTER_CODEC(JoinNames);
MUSTER_CODEC(LeaveNames);
MUSTER_CODEC(NameTaken);
MUSTER_CODEC(NamesBequest);
MUSTER_CODEC(AwaitNames);

}  // namespace muster::wire
