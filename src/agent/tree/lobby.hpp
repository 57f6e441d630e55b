#pragma once

#include <functional>
#include <list>
#include <memory>

#include "link/listener.hpp"
#include "wire/tree.hpp"

namespace muster::agent {

// Where agents that don't come over a remote shell's stdio call their parent. Each says first which
// host it is.
class Lobby {
 public:
  // May destroy the lobby.
  using Arrived = std::function<void(HostId, std::unique_ptr<link::Stream>)>;

  Lobby(os::Loop& loop, const wire::StartSpec& start, Arrived arrived);  // Throws Error.
  [[nodiscard]] std::string uri() const { return listener_.contact().uri(); }

  // Tells an agent from srun who its parent is, and where; with no URI, it is to stay on this link.
  static void direct(link::Stream& caller, HostId parent, const std::string& uri);

 private:
  struct Caller {
    std::unique_ptr<link::Stream> stream;
    std::array<char, sizeof(HostId)> host{};
    std::size_t heard = 0;
    Handle readable;
  };

  void listen_to(std::list<Caller>::iterator caller);

  os::Loop& loop_;
  Arrived arrived_;
  std::list<Caller> callers_;
  link::Listener listener_;
};

// The caller's side. Runs the loop until it is through to its parent, whom it notes in `welcome`.
// Throws Error.
std::unique_ptr<link::Stream> call_parent(os::Loop& loop, wire::Welcome& welcome);

link::Transports transports_of(const wire::StartSpec& start);

}  // namespace muster::agent
