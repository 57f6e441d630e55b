#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/tree/transcript.hpp"
#include "link/stream.hpp"
#include "wire/tree.hpp"

namespace muster::agent {

// One run of a remote shell, from its start to its exit.
//
// The remote command is just /bin/sh, and the script comes on its stdin. So the login shell, be it
// csh or fish, has nothing to parse, and nothing shows on a command line.
class Login {
 public:
  enum class Stage : std::uint8_t {
    connecting,
    in_shell,
    sending,  // The host is being sent this program.
    running,
  };
  // Each may destroy the login.
  struct Events {
    std::function<void(std::unique_ptr<link::Stream>)> running;
    std::function<void(Stage reached, const os::Exit&, const std::string& last_words)> ended;
  };

  // What starts the agent. With `send`, any Muster on that host is passed over.
  static std::string script(const wire::Welcome& welcome, bool send);

  // Makes the pipes, for the command to be started with. Throws Error.
  Login(os::Loop& loop, os::Command& command, std::string script, Events events);
  void started(std::unique_ptr<os::Child> child);
  // False if the host has run nothing yet. Otherwise its shell cleans up and ends, which it could
  // not if it were killed.
  bool hang_up();

 private:
  void read_rest();
  void read();
  bool skip_past(std::string_view mark);
  void write();

  os::Loop& loop_;
  Events events_;
  Stage stage_ = Stage::connecting;
  os::Pipe input_ = os::make_pipe();
  os::Pipe output_ = os::make_pipe();
  os::Pipe errors_ = os::make_pipe();
  Transcript transcript_;
  std::string heard_;
  std::string unsent_;
  os::Fd program_;
  std::unique_ptr<os::Child> child_;
  Handle readable_;
  Handle writable_;
};

}  // namespace muster::agent
