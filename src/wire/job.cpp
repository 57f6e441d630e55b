#include "wire/job.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(Launch);
MUSTER_CODEC(HostStarted);
MUSTER_CODEC(RanksEnded);
MUSTER_CODEC(JobFault);
MUSTER_CODEC(SignalRanks);
MUSTER_CODEC(RanksFailed);
MUSTER_CODEC(HostDone);
MUSTER_CODEC(Retire);
MUSTER_CODEC(HostRetired);
MUSTER_CODEC(OutputCredit);
MUSTER_CODEC(Input);
MUSTER_CODEC(InputTaken);
MUSTER_CODEC(Notice);

}  // namespace muster::wire
