#include "client/network.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "os/local_socket.hpp"
#include "os/self.hpp"

namespace muster::client {

Network::Network(os::Loop& loop, Rank self, Rank size, Locate locate)
    : loop_(loop),
      self_(self),
      size_(size),
      numbers_(size),
      locate_(std::move(locate)),
      messenger_(loop, name_of(self)),
      socket_("rank/" + os::random_token(16)) {
  os::Fd door = os::listen_local(socket_);
  if (!door) throw Error("the socket " + socket_ + " is in use");
  door_fd_ = door.get();
  door_ = os::accept_local(loop, std::move(door), [this](os::Fd socket) {
    admit(link::socket_stream(std::move(socket)), link::Transport::local);
  });
  knocks_ = loop.when_readable(door_fd_, [this] { make_room(); });
  handlers_.push_back(
      messenger_.on<Hello>([this](Name from, const Hello& hello) { introduce(from, hello); }));
  handlers_.push_back(messenger_.on<Welcome>([this](Name from, Welcome /*welcome*/) {
    if (peers_.contains(from.rank)) peer(from.rank).welcomed();
  }));
  handlers_.push_back(messenger_.serve<ChangeOver>([this](ChangeOver, const auto& responder) {
    try {
      // With no ports yet, whoever asks is on this host.
      if (!ports_) open_ports("127.0.0.1");
      responder.reply({contact().uri()});
    } catch (const Error& error) {
      responder.fail({Failure::Kind::failed, error.what()});
    }
  }));
}

void Network::close_door() {
  knocks_.reset();
  door_.reset();
}

// A connection that cannot be accepted would be waited for for ever.
void Network::make_room() const {
  constexpr rlim_t spare = 64;
  const os::Fd lowest_free(::fcntl(door_fd_, F_DUPFD_CLOEXEC, 0));
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  if (lowest_free && lowest_free.get() + spare < limit.rlim_cur) return;
  const rlimit raised{std::min(2 * limit.rlim_cur + spare, limit.rlim_max), limit.rlim_max};
  if (raised.rlim_cur > limit.rlim_cur && ::setrlimit(RLIMIT_NOFILE, &raised) == 0) return;
  if (lowest_free) return;
  throw Error("no descriptor is left for another peer; raise the limit of " +
              std::to_string(limit.rlim_cur) + " with ulimit -n");
}

void Network::open_ports(const std::string& interfaces) {
  ports_.emplace(loop_,
                 link::Listener::Options{.transports = {{"tcp"}, {}}, .interfaces = interfaces},
                 [this](std::unique_ptr<link::Stream> stream) {
                   admit(std::move(stream), link::Transport::tcp);
                   make_room();
                 });
}

link::Contact Network::contact() const {
  link::Contact contact = ports_ ? ports_->contact() : link::Contact{};
  contact.socket = socket_;
  return contact;
}

Peer& Network::peer(Rank number) {
  if (const auto found = peers_.find(number); found != peers_.end()) return found->second;
  return add_peer(number, {self_}, [this, number] {
    make_room();
    return locate_(number);
  });
}

Rank Network::add_outsider(std::optional<link::Contact> contact) {
  add_peer(numbers_, {}, [contact = std::move(contact)] { return contact.value(); });
  return numbers_++;
}

Peer& Network::add_peer(Rank number, Hello hello, std::function<link::Contact()> locate) {
  Peer::Hooks hooks{std::move(locate), [this, number] { suspects_.insert(number); }};
  return peers_.try_emplace(number, loop_, messenger_, number, hello, std::move(hooks))
      .first->second;
}

void Network::admit(std::unique_ptr<link::Stream> stream, link::Transport over) {
  constexpr Rank past_all_peers = 0x80000000;
  const Name name = name_of(past_all_peers | visits_++);
  auto& visitor = visitors_[name];
  visitor = std::make_unique<Connection>(loop_, messenger_.router(), std::move(stream), over);
  visitor->closed = [this, name] {
    messenger_.mailbox().purge(name);
    visitors_.erase(name);
  };
  messenger_.router().attach_peer(visitor->channel, name);
}

void Network::introduce(Name visitor, const Hello& hello) {
  auto entry = visitors_.extract(visitor);
  if (!entry || hello.rank == self_ || hello.rank >= size_) return;
  messenger_.router().detach(entry.mapped()->channel);
  peer(hello.rank ? *hello.rank : add_outsider({})).adopt(std::move(entry.mapped()));
}

void Network::settle() {
  if (suspects_.empty()) return;
  // A suspect's last words may be on a connection that has yet to be accepted, or to say whose it
  // is.
  const auto unread = [](const auto& visitor) { return visitor.second->has_unread(); };
  if (is_readable(door_fd_) || std::ranges::any_of(visitors_, unread)) return;
  std::erase_if(suspects_, [this](Rank number) {
    if (!peer(number).has_unread()) peer(number).bury();
    return peer(number).gone();
  });
}

void Network::throttle(std::size_t limit) {
  const core::Mailbox& mailbox = messenger_.mailbox();
  std::set<Rank> hogs;
  if (mailbox.held_bytes() > limit) {
    const std::size_t share = limit / mailbox.held_by_sender().size();
    for (const auto& [sender, bytes] : mailbox.held_by_sender()) {
      if (bytes > share && peers_.contains(sender.rank)) hogs.insert(sender.rank);
    }
  }
  for (const Rank number : paused_) {
    if (!hogs.contains(number)) peer(number).pause(false);
  }
  for (const Rank number : hogs) peer(number).pause(true);
  paused_ = std::move(hogs);
}

}  // namespace muster::client
