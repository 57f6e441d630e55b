#include "link/clients.hpp"

namespace muster::link {

void Clients::admit(std::unique_ptr<Stream> stream) {
  const Name client = Name::client(++last_);
  const auto closed = [this, client](const std::string& /*cause*/) {
    channels_.erase(client);
    left_(client);
  };
  router_.attach_peer(
      channels_.try_emplace(client, loop_, router_, std::move(stream), closed).first->second,
      client);
}

}  // namespace muster::link
