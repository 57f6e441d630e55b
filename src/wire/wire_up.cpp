#include "wire/wire_up.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(EnterPhase);
MUSTER_CODEC(Abort);
MUSTER_CODEC(Waiting);
MUSTER_CODEC(Fence);
MUSTER_CODEC(Fence::Reply);
MUSTER_CODEC(FenceUp);
MUSTER_CODEC(FenceDown);
MUSTER_CODEC(ForgetFences);
MUSTER_CODEC(Spawn);
MUSTER_CODEC(Spawn::Reply);
MUSTER_CODEC(DescribeJob);
MUSTER_CODEC(Departed);

}  // namespace muster::wire
