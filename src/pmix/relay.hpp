#pragma once

#include <functional>
#include <string_view>

#include "base/ids.hpp"
#include "os/loop.hpp"

namespace muster::pmix {

// Carries one client's bytes to libpmix and back. Left to libpmix, the client's small writes would
// wait 40 ms for a delayed acknowledgement.
class Relay {
 public:
  struct Events {
    std::function<void(std::string_view)> sent;  // By the client, before libpmix has it.
    std::function<void()> answered;              // libpmix has sent it something.
    std::function<void()> left;                  // libpmix learns of that only by hang_up().
    std::function<void()> closed;                // May destroy the relay.
  };

  Relay(os::Loop& loop, os::Fd client, os::Fd library, std::string_view greeting, Events events);

  // Reads what the client has sent by now, if libpmix has room for it.
  void catch_up();
  // Ends the client's connection, unknown to libpmix.
  void cut_off();
  // As if the client had gone. `closed` follows once libpmix is done with it.
  void hang_up();
  // Calls back when the client is not behind with reading.
  void when_caught_up(std::function<void()> task);

 private:
  struct Direction {
    int from = -1;
    int to = -1;
    Bytes held;
    Handle watch;
  };

  void await_input(Direction& way);
  void read(Direction& way);
  void write_held(Direction& way);
  void close() const;

  os::Loop& loop_;
  os::Fd client_;
  os::Fd library_;
  Events events_;
  Direction inward_;
  Direction outward_;
  std::vector<std::function<void()>> after_catching_up_;
};

}  // namespace muster::pmix
