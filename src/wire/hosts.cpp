#include "wire/hosts.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(Grow);
MUSTER_CODEC(HostUp);
MUSTER_CODEC(HostsLost);

}  // namespace muster::wire
