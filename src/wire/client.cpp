#include "wire/client.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(Submit);
MUSTER_CODEC(Outcome);
MUSTER_CODEC(JobStarted);
MUSTER_CODEC(AwaitingHosts);
MUSTER_CODEC(WantInput);
MUSTER_CODEC(ClientInput);
MUSTER_CODEC(ClientSignal);
MUSTER_CODEC(PoolStatus);
MUSTER_CODEC(AskStatus);
MUSTER_CODEC(CheckFit);
MUSTER_CODEC(StopPool);

}  // namespace muster::wire
