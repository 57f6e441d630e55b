#include "client/messages.hpp"

#include "wire/archive.hpp"

namespace muster::wire {

MUSTER_CODEC(client::Hello);
MUSTER_CODEC(client::Welcome);
MUSTER_CODEC(client::ChangeOver);
MUSTER_CODEC(client::ChangeOver::Reply);
MUSTER_CODEC(client::Card);
MUSTER_CODEC(client::Index);
MUSTER_CODEC(client::Step);

}  // namespace muster::wire
