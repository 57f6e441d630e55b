#include "wire/pmi.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(AwaitDepartures);
MUSTER_CODEC(AwaitDepartures::Reply);

}  // namespace muster::wire
