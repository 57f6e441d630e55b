#include "cli/front/head_link.hpp"

#include "agent/head/service.hpp"
#include "os/local_socket.hpp"

namespace muster::cli {

HeadLink::HeadLink(os::Loop& loop, os::Fd socket)
    : loop_(loop),
      messenger_(loop, Name::client(0)),
      channel_(loop, messenger_.router(), link::descriptor_stream(std::move(socket)),
               [this](const std::string&) { closed_ = true; }) {
  messenger_.router().attach_parent(channel_, Name::head());
}

Error HeadLink::error_for(const std::string& subject, const Failure& failure) {
  const bool gone = failure.kind == Failure::Kind::unreachable;
  const bool callers_fault =
      failure.kind == Failure::Kind::not_found || failure.kind == Failure::Kind::invalid;
  return Error(subject + ": " + (gone ? "it has ended" : failure.message),
               callers_fault ? status::usage : status::internal);
}

os::Fd connect_to_pool(const std::string& name) {
  os::Fd socket = os::connect_local(agent::pool_sockets + name);
  if (!socket) throw UsageError("you have no pool named " + name + " on this host");
  return socket;
}

}  // namespace muster::cli
