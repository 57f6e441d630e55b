#include "client/peer.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "link/connect.hpp"
#include "os/local_socket.hpp"

namespace muster::client {

using link::Transport;

Connection::Connection(os::Loop& loop, core::Router& router, std::unique_ptr<link::Stream> stream,
                       Transport over)
    : fd(stream->read_fd()),
      transport(over),
      channel(loop, router, std::move(stream), [this](const std::string& /*cause*/) {
        fd = -1;
        std::exchange(closed, nullptr)();
      }) {
  // Room for both ends of a large message to work at once. TCP finds its own size.
  const int room = 1 << 20;
  if (over == Transport::local) ::setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
}

bool Connection::has_unread() const { return is_readable(fd); }

bool is_readable(int fd) {
  pollfd watched{.fd = fd, .events = POLLIN};
  return ::poll(&watched, 1, 0) > 0;
}

Peer::Peer(os::Loop& loop, core::Messenger& messenger, Rank number, Hello hello, Hooks hooks)
    : loop_(loop),
      messenger_(messenger),
      name_(name_of(number)),
      hello_(hello),
      hooks_(std::move(hooks)) {
  messenger_.router().attach_peer(*this, name_);
}

Peer::~Peer() { messenger_.router().detach(*this); }

void Peer::connect() {
  if (connected() || dialing_ || suspected()) return;
  const link::Contact contact = hooks_.locate();
  if (os::Fd socket = contact.socket.empty() ? os::Fd() : os::connect_local(contact.socket)) {
    current_ = &keep(greet(link::socket_stream(std::move(socket)), Transport::local));
  } else if (contact.endpoints.empty()) {
    suspect("has left");
  } else {
    dial(contact, 3);
  }
}

void Peer::watch() {
  if (connected() || watch_) return;
  watch_ = loop_.after(std::chrono::milliseconds(100), [this] {
    watch_.reset();
    connect();
  });
}

// Either end does its part of the handshake only while its caller is in the library. So silence
// means nothing, and a listener may run out of patience, which is why a refusal is tried again.
void Peer::dial(const link::Contact& contact, int attempts_left) {
  constexpr std::chrono::hours no_limit{24 * 365};
  const auto failed = [this, contact, attempts_left](const std::string& why, bool again) {
    dialing_.reset();
    unwelcomed_.reset();
    if (again && attempts_left > 1) return dial(contact, attempts_left - 1);
    if (!connected() || changing_over_) suspect("has left, or cannot be reached (" + why + ")");
  };
  const auto done = [this, failed](Result<std::unique_ptr<link::Stream>> stream) {
    if (!stream) {
      return failed(stream.failure().message, stream.failure().kind == Failure::Kind::denied);
    }
    unwelcomed_ = greet(std::move(*stream), Transport::tcp);
    unwelcomed_->closed = [failed] { failed("it hung up", true); };
  };
  dialing_ = link::connect(loop_, contact, link::Transports({"tcp"}, {}), no_limit, done);
}

std::unique_ptr<Connection> Peer::greet(std::unique_ptr<link::Stream> stream, Transport over) {
  auto connection =
      std::make_unique<Connection>(loop_, messenger_.router(), std::move(stream), over);
  attach(*connection);
  connection->channel.send({.tag = Hello::tag, .payload = wire::encode(hello_)});
  return connection;
}

// Frames come in under the peer's name, but those that go out must come here.
void Peer::attach(Connection& connection) {
  messenger_.router().attach_peer(connection.channel, name_);
  messenger_.router().attach_peer(*this, name_);
}

Connection& Peer::keep(std::unique_ptr<Connection> connection) {
  connection->closed = [this] { suspect("has left"); };
  connection->channel.pause(paused_);
  return *connections_.emplace_back(std::move(connection));
}

void Peer::adopt(std::unique_ptr<Connection> connection) {
  if (gone_) return;
  attach(*connection);
  Connection& kept = keep(std::move(connection));
  if (kept.transport == Transport::tcp) kept.channel.send({.tag = Welcome::tag});
  if (!connected()) current_ = &kept;
  pump();
}

void Peer::welcomed() {
  if (!unwelcomed_) return;
  dialing_.reset();
  Connection& kept = keep(std::move(unwelcomed_));
  if (!connected() || changing_over_) current_ = &kept;
  changing_over_ = false;
  pump();
}

void Peer::send(wire::Frame frame, link::Channel::Lent lent) {
  if (flushed()) unconfirmed_ = false;
  const bool answer =
      frame.kind == wire::Frame::Kind::reply || frame.kind == wire::Frame::Kind::failure;
  // These don't queue, or two ends that both change over would wait for each other.
  if (connected() && (answer || frame.tag == ChangeOver::tag)) {
    return current_->channel.send(std::move(frame));
  }
  unconfirmed_ = unconfirmed_ || frame.tag >= first_callers_tag;
  waiting_.push_back({std::move(frame), std::move(lent), std::exchange(route_, {})});
  pump();
}

void Peer::pump() {
  while (!waiting_.empty() && connected() && !changing_over_) {
    Waiting& next = waiting_.front();
    const Transport wanted = next.route.local && nearby() ? Transport::local : Transport::tcp;
    if (wanted != current_->transport) return change_over(wanted);
    used_tcp_ = used_tcp_ || (wanted == Transport::tcp && next.frame.id == 0);
    current_->channel.send(std::move(next.frame), std::move(next.lent));
    waiting_.pop_front();
  }
}

void Peer::change_over(Transport wanted) {
  changing_over_ = true;
  messenger_.request(name_, ChangeOver{}, [this, wanted](const Result<ChangeOver::Reply>& reply) {
    if (gone_) return;
    if (!reply) return suspect("cannot be reached (" + reply.failure().message + ")");
    Connection* const known = find(wanted);
    if (known == nullptr) return dial(link::Contact::parse(reply->uri), 3);
    current_ = known;
    changing_over_ = false;
    pump();
  });
}

Connection* Peer::find(Transport transport) const {
  const auto found = std::ranges::find(connections_, transport, &Connection::transport);
  return found == connections_.end() ? nullptr : found->get();
}

void Peer::pause(bool paused) {
  paused_ = paused;
  for (const auto& connection : connections_) connection->channel.pause(paused);
}

void Peer::suspect(const std::string& cause) {
  if (suspected()) return;
  cause_ = cause;
  hooks_.suspected();
}

bool Peer::has_unread() const { return std::ranges::any_of(connections_, &Connection::has_unread); }

void Peer::bury() {
  lost_ = unconfirmed_ && !flushed();
  gone_ = true;
  current_ = nullptr;
  waiting_.clear();
  watch_.reset();
  dialing_.reset();
  unwelcomed_.reset();
  connections_.clear();
  messenger_.router().detach(*this);
}

bool Peer::flushed() const {
  // A channel that has dropped frames is about to close; until then the loss is not known.
  return waiting_.empty() && (!connected() || current_->channel.flushed()) && !dropped();
}

bool Peer::dropped() const { return connected() && current_->channel.dropped(); }

bool Peer::take_loss() { return std::exchange(lost_, false); }

}  // namespace muster::client
