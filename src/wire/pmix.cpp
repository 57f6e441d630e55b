#include "wire/pmix.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

Launch layout_of(const Launch& launch) {
  Launch layout{.pool_token = launch.pool_token,
                .label = launch.label,
                .job = launch.job,
                .family = launch.family,
                .parent = launch.parent,
                .attempt = launch.attempt,
                .spec = {.tolerance = launch.spec.tolerance, .psets = launch.spec.psets},
                .plan = launch.plan};
  for (const plan::App& app : launch.spec.apps) {
    layout.spec.apps.push_back({.argv = app.argv, .directory = app.directory});
  }
  return layout;
}

MUSTER_CODEC(Enrol);
MUSTER_CODEC(Admit);
MUSTER_CODEC(RankGone);
MUSTER_CODEC(HearOut);
MUSTER_CODEC(HearOut::Reply);
MUSTER_CODEC(Dismiss);
MUSTER_CODEC(HelperFailed);
MUSTER_CODEC(Fetch);
MUSTER_CODEC(Fetch::Reply);
MUSTER_CODEC(AwaitEnd);
MUSTER_CODEC(Parcel);

}  // namespace muster::wire
