#pragma once

#include "pmix/server.hpp"

namespace muster::pmix {

// One helper's part in a collective, once all its own members have entered.
struct Gathering {
  std::string kind;  // Tells apart collectives of the same members.
  Members members;
  Bytes piece;
  bool introduces = false;  // Afterwards, the members may ask for each other's data.
};

// Calls back with the pieces of all the helpers that serve a member, in no set order. Within a
// family they go along the tree; between families, through the name service that they share.
void gather(Server& server, Gathering gathering,
            const std::function<void(Result<std::vector<Bytes>>)>& done);

}  // namespace muster::pmix
