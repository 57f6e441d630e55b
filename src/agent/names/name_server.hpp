#pragma once

#include <memory>

#include "core/names/name_service.hpp"
#include "link/clients.hpp"
#include "link/listener.hpp"

namespace muster::agent {

// Where one user's launches on a host find the one among them that keeps their shared names.
constexpr const char* shared_names_socket = "names/shared";

// Serves names to whoever its listener lets in.
class NameServer {
 public:
  NameServer(os::Loop& loop, const link::Listener::Options& options);  // Throws Error.

  [[nodiscard]] const link::Contact& contact() const { return listener_.contact(); }
  core::NameService& service() { return service_; }

 private:
  core::Messenger messenger_;
  core::NameService service_;
  // Closed before the service, so that clients see a lost link and not a refusal of each request.
  link::Clients clients_;
  link::Listener listener_;
};

}  // namespace muster::agent
