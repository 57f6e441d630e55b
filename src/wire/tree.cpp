#include "wire/tree.hpp"

#include "wire/archive.hpp"
#include "wire/job.hpp"

namespace muster::wire {

MUSTER_CODEC(Welcome);
MUSTER_CODEC(BranchLost);
MUSTER_CODEC(HandBack);
MUSTER_CODEC(Summon);
MUSTER_CODEC(ReadPiece);
MUSTER_CODEC(ReadPiece::Reply);

bool is_bulk(Tag tag) {
  return tag == stdout_tag || tag == stderr_tag || tag == Notice::tag || tag == HostDone::tag ||
         tag == HostRetired::tag;
}

}  // namespace muster::wire
