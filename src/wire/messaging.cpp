#include "wire/messaging.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(Done);
MUSTER_CODEC(Failure);
MUSTER_CODEC(Refusal);
MUSTER_CODEC(Ping);
MUSTER_CODEC(Multicast);

}  // namespace muster::wire
