#include "wire/tools.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(ListJobs);
MUSTER_CODEC(ListJobs::Reply);
MUSTER_CODEC(ListRanks);
MUSTER_CODEC(ListRanks::Reply);
MUSTER_CODEC(SampleStacks);
MUSTER_CODEC(SampleStacks::Reply);
MUSTER_CODEC(Survey<ListRanks>);
MUSTER_CODEC(Survey<SampleStacks>);
MUSTER_CODEC(SignalJob);
MUSTER_CODEC(Subscribe);
MUSTER_CODEC(Subscribe::Reply);
MUSTER_CODEC(Tapped);
MUSTER_CODEC(Unsubscribe);

}  // namespace muster::wire
