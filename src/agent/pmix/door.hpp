#pragma once

#include <functional>
#include <list>
#include <string>

#include "agent/pmix/peer.hpp"
#include "os/loop.hpp"
#include "os/tcp.hpp"
#include "pmix/traffic.hpp"

namespace muster::agent {

// The loopback port that PMIx clients are sent to. It drops other users, and passes a connection on
// only when its greeting is whole, so one that stays silent holds up nobody.
class Door {
 public:
  struct Visitor {
    os::Fd connection;
    PeerSocket socket;
    Bytes bytes;  // The greeting, as it came.
  };
  struct Events {
    std::function<void(Visitor, const pmix::Greeting&)> greeted;
    std::function<void(const Visitor&, const std::string& cause)> refused;
  };

  Door(os::Loop& loop, Events events);  // Throws Error.

  [[nodiscard]] std::string uri() const;
  // Writes the file by which PMIx tools find the door. `folder` is in $TMPDIR. Throws Error.
  void put_up_signs(const std::string& folder) const;

 private:
  struct Newcomer {
    Visitor visitor;
    Handle watch;
  };

  void accept(os::Fd connection);
  void listen_to(std::list<Newcomer>::iterator newcomer);

  os::Loop& loop_;
  Events events_;
  os::Endpoint endpoint_{"127.0.0.1"};
  Handle listener_;
  std::list<Newcomer> newcomers_;
};

}  // namespace muster::agent
