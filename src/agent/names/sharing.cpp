#include "agent/names/sharing.hpp"

#include "os/local_socket.hpp"

namespace muster::agent {
namespace {

constexpr const char* badge_prefix = "names/member/";
constexpr std::chrono::seconds member_patience{5};

}  // namespace

link::Contact Sharing::find_or_become_server() {
  if (!badge_) {
    badge_ = os::accept_local(loop_, os::listen_local(badge_prefix + pool_),
                              [this](os::Fd socket) { watcher_ = std::move(socket); });
  }
  try {
    if (!server_) {
      server_.emplace(loop_, link::Listener::Options{.socket = shared_names_socket});
      await_members();
    }
  } catch (const Error&) {
    // Another head has the socket.
  }
  return {.socket = shared_names_socket};
}

void Sharing::await_members() {
  std::set<std::string> pools;
  for (const std::string& pool : os::list_local(badge_prefix)) {
    os::Fd socket = pool == pool_ ? os::Fd() : os::connect_local(badge_prefix + pool);
    if (!socket) continue;
    pools.insert(pool);
    // Nothing is ever said here, so it stirs only when that head goes.
    Handle exit = loop_.when_readable(socket.get(), [this, pool] {
      server_->service().excuse(pool);
      awaited_.extract(pool);
    });
    awaited_[pool] = {std::move(socket), std::move(exit)};
  }
  if (pools.empty()) return;
  pools.insert(pool_);
  server_->service().expect(pools);
  patience_ = loop_.after(member_patience, [this, pools] {
    awaited_.clear();
    for (const std::string& pool : pools) server_->service().excuse(pool);
  });
}

void Sharing::leave() {
  patience_.reset();
  awaited_.clear();
  badge_.reset();
  watcher_.close();
  if (server_) server_->service().bequeath(pool_);
  server_.reset();
}

}  // namespace muster::agent
