#pragma once

#include <string>

#include "os/fd.hpp"
#include "wire/spec.hpp"

namespace muster::agent {

// A head listens under this prefix and its pool's name, which is how tools find it.
constexpr const char* pool_sockets = "pool/";

struct HeadSetup {
  wire::PoolSpec pool;
  std::string name;
  std::string token;
  bool shared = false;  // As in core::Head::Setup.
  plan::Detail own_detail = plan::Detail::cpus;
  os::Fd listener;
};

// Runs a pool's head until it is stopped, or until `owner`, its first client, is gone.
void serve_as_head(HeadSetup setup, os::Fd owner);

}  // namespace muster::agent
