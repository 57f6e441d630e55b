#pragma once

#include <map>

#include "link/channel.hpp"

namespace muster::link {

// A server's links to its clients, who are numbered from 1 as they come.
class Clients {
 public:
  using Left = std::function<void(Name client)>;

  Clients(os::Loop& loop, core::Router& router, Left left)
      : loop_(loop), router_(router), left_(std::move(left)) {}

  void admit(std::unique_ptr<Stream> stream);

 private:
  os::Loop& loop_;
  core::Router& router_;
  Left left_;
  std::map<Name, Channel> channels_;
  std::uint32_t last_ = 0;
};

}  // namespace muster::link
