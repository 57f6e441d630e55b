#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/names/name_server.hpp"

namespace muster::agent {

// A head's part in --share-names. Whichever head finds no server becomes it. When that one exits,
// another does, and answers nothing until the rest have brought their names to it.
class Sharing {
 public:
  Sharing(os::Loop& loop, std::string pool) : loop_(loop), pool_(std::move(pool)) {}

  // Where the server is, which may be here from now on.
  link::Contact find_or_become_server();
  void leave();

 private:
  struct Member {
    os::Fd socket;
    Handle exit;
  };

  void await_members();

  os::Loop& loop_;
  std::string pool_;
  Handle badge_;    // A socket whose name shows that this head shares, for as long as it lives.
  os::Fd watcher_;  // The latest server's connection to that.
  std::optional<NameServer> server_;
  std::map<std::string, Member> awaited_;
  Handle patience_;
};

}  // namespace muster::agent
