#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/messaging/messenger.hpp"
#include "link/channel.hpp"
#include "link/contact.hpp"

namespace muster::agent {

// Reads a URI, or "file:PATH" that holds one. Throws UsageError.
link::Contact locate_server(const std::string& text);

// A client's link to a server, which its messenger knows as Name::head().
class ServerLine {
 public:
  struct Events {
    std::function<link::Contact()> locate;  // Before each try. Throws Error.
    std::function<void()> opened;
    std::function<void()> dropped;  // By the server; another may be there already.
    // It can't be reached, or has fallen silent. `invalid` if it couldn't even be located.
    std::function<void(const Failure&)> failed;
    std::function<bool()> busy;  // Whether an answer is awaited.
  };

  // A server that can't be reached is tried again for as long as `patience`.
  ServerLine(os::Loop& loop, Duration patience, Events events);

  core::Messenger& messenger() { return messenger_; }
  [[nodiscard]] bool is_open() const { return channel_ != nullptr; }
  // Opens it if need be, and listens for signs of life for as long as it is busy.
  void want();

 private:
  void attempt();
  void attempt_failed(Failure failure);
  void open(std::unique_ptr<link::Stream> stream);
  void closed(const std::string& cause);
  void check_pulse(std::uint64_t heard, int silent_beats);

  os::Loop& loop_;
  Duration patience_;
  Events events_;
  core::Messenger messenger_;
  std::string server_;  // For messages.
  Duration deadline_{};
  int mute_links_ = 0;  // In a row, that closed before the server said a word.
  Handle opening_;
  Handle pulse_;
  std::unique_ptr<link::Channel> channel_;
};

}  // namespace muster::agent
