#include "agent/tree/uplink.hpp"

#include "os/self.hpp"
#include "os/topology.hpp"
#include "wire/tree.hpp"

namespace muster::agent {

Uplink::Uplink(const Context& context, HostId parent, std::unique_ptr<link::Stream> stream)
    : context_(context),
      heartbeat_(context.loop, context.pool.start.silence_timeout),
      pulse_(context.pool.start.silence_timeout) {
  const auto lost = [this](const std::string& /*cause*/) { quit(); };
  link::Channel& channel =
      channel_.emplace(context.loop, context.messenger.router(), std::move(stream), lost);
  channel.let_overtake(wire::is_bulk);
  context.messenger.router().attach_parent(channel, Name::agent(parent));
  watch_ = heartbeat_.watch(
      {Name::agent(parent), &channel, [&channel] { return channel.bytes_received(); }, lost});
  cover_ = pulse_.cover(channel, Name::agent(parent));
  context.messenger.send(Name::head(), wire::HostUp{os::discover_topology(
                                           context.pool.start.detail, os::current_environment())});
}

void Uplink::quit() {
  watch_.reset();
  cover_.reset();
  channel_.reset();
  context_.quit();
}

}  // namespace muster::agent
