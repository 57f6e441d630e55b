#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>

#include "client/messages.hpp"
#include "core/messaging/messenger.hpp"
#include "link/channel.hpp"
#include "link/contact.hpp"
#include "link/transport.hpp"

namespace muster::client {

// Processes go by the names of clients, so that the router says who sent a frame, not the frame.
constexpr Name name_of(Rank number) { return Name::client(number); }

// A channel that can change hands.
struct Connection {
  Connection(os::Loop& loop, core::Router& router, std::unique_ptr<link::Stream> stream,
             link::Transport over);

  // Bytes, or the end, are waiting to be read.
  [[nodiscard]] bool has_unread() const;

  int fd;
  link::Transport transport;
  std::function<void()> closed;  // May destroy the connection.
  link::Channel channel;
};

// Whether a descriptor can be read, or accepted from, right now.
bool is_readable(int fd);

// The transports that a message may take.
struct Route {
  bool local = true;
  bool tcp = true;
};

// The way to one other process. It connects on first use, and sends over one connection at a time,
// which keeps messages in order. Both ends may have connected; both connections are then read.
class Peer final : public core::Link {
 public:
  struct Hooks {
    std::function<link::Contact()> locate;
    // There is a sign that the peer has gone; but what it sent last may still be unread.
    std::function<void()> suspected;
  };

  Peer(os::Loop& loop, core::Messenger& messenger, Rank number, Hello hello, Hooks hooks);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() override;

  // Starts to connect, unless that has been done.
  void connect();
  // The same in a little while, so as to learn if the peer is gone. Usually it connects first.
  void watch();
  // Takes a connection that the peer made.
  void adopt(std::unique_ptr<Connection> connection);
  // The peer has let in the connection that this end made.
  void welcomed();

  // The next message or request takes this route.
  void choose(Route route) { route_ = route; }
  void send(wire::Frame frame) override { send(std::move(frame), {}); }
  void send(wire::Frame frame, link::Channel::Lent lent);
  void pause(bool paused);

  void suspect(const std::string& cause);
  [[nodiscard]] bool has_unread() const;
  // Gives the peer up for good.
  void bury();

  [[nodiscard]] bool connected() const { return current_ != nullptr; }
  [[nodiscard]] bool nearby() const { return find(link::Transport::local) != nullptr; }
  [[nodiscard]] bool suspected() const { return !cause_.empty(); }
  [[nodiscard]] bool gone() const { return gone_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] bool flushed() const;
  // Something never left. Only the first to ask is told.
  bool take_loss();
  // Messages went over TCP, where closing the socket could still destroy them.
  [[nodiscard]] bool used_tcp() const { return used_tcp_; }

 private:
  struct Waiting {
    wire::Frame frame;
    link::Channel::Lent lent;
    Route route;
  };

  [[nodiscard]] Connection* find(link::Transport transport) const;
  [[nodiscard]] bool dropped() const;
  std::unique_ptr<Connection> greet(std::unique_ptr<link::Stream> stream, link::Transport over);
  void attach(Connection& connection);
  Connection& keep(std::unique_ptr<Connection> connection);
  void dial(const link::Contact& contact, int attempts_left);
  void change_over(link::Transport wanted);
  void pump();

  os::Loop& loop_;
  core::Messenger& messenger_;
  Name name_;
  Hello hello_;
  Hooks hooks_;
  std::list<std::unique_ptr<Connection>> connections_;
  Connection* current_ = nullptr;
  std::deque<Waiting> waiting_;
  Route route_;
  Handle watch_;
  Handle dialing_;
  std::unique_ptr<Connection> unwelcomed_;
  std::string cause_;
  bool changing_over_ = false;
  bool paused_ = false;
  bool used_tcp_ = false;
  bool unconfirmed_ = false;  // A caller's message may be among what has yet to leave.
  bool lost_ = false;
  bool gone_ = false;
};

}  // namespace muster::client
