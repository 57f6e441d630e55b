#pragma once

#include <map>
#include <set>

#include "client/peer.hpp"
#include "link/listener.hpp"

namespace muster::client {

// This process's doors and peers. A peer's number is its rank; those of other jobs count on from
// the job's size. Nothing here waits.
class Network {
 public:
  using Locate = std::function<link::Contact(Rank)>;

  Network(os::Loop& loop, Rank self, Rank size, Locate locate);

  void open_ports(const std::string& interfaces);
  void close_door();
  [[nodiscard]] link::Contact contact() const;
  core::Messenger& messenger() { return messenger_; }

  [[nodiscard]] Rank self() const { return self_; }
  [[nodiscard]] Rank size() const { return size_; }
  [[nodiscard]] Rank numbers() const { return numbers_; }
  // Any number below numbers(), but not self().
  Peer& peer(Rank number);
  std::map<Rank, Peer>& peers() { return peers_; }
  Rank add_outsider(std::optional<link::Contact> contact);

  // Buries the suspected peers that have nothing more to say. Call it between turns of the loop.
  void settle();
  // Stops reading from those who sent the most, while more than `limit` bytes are held.
  void throttle(std::size_t limit);

 private:
  Peer& add_peer(Rank number, Hello hello, std::function<link::Contact()> locate);
  void make_room() const;
  void admit(std::unique_ptr<link::Stream> stream, link::Transport over);
  void introduce(Name visitor, const Hello& hello);

  os::Loop& loop_;
  Rank self_;
  Rank size_;
  Rank numbers_;
  Locate locate_;
  core::Messenger messenger_;
  std::string socket_;
  int door_fd_ = -1;
  Handle door_;
  Handle knocks_;
  std::optional<link::Listener> ports_;
  std::map<Name, std::unique_ptr<Connection>> visitors_;  // Yet to say who they are.
  std::uint32_t visits_ = 0;
  std::map<Rank, Peer> peers_;
  std::set<Rank> suspects_;
  std::set<Rank> paused_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::client
