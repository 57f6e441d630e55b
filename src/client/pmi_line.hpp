#pragma once

#include <chrono>
#include <functional>

#include "os/loop.hpp"
#include "pmi/codec.hpp"

namespace muster::client {

// A rank's end of a PMI-1 conversation. The socket stays open, as it is the process's.
// Throws Errc::launcher.
class PmiLine {
 public:
  using Notice = std::function<void(const pmi::Message&)>;

  PmiLine(int socket, std::chrono::seconds patience) : socket_(socket), patience_(patience) {}

  void say(std::string_view bytes) const;
  // The next answer. `awaited` names it in an error.
  pmi::Message hear(std::string_view awaited);
  pmi::Message ask(const pmi::Message& request);
  // From now on the server may send `command` unasked, which goes to `notice`.
  void listen(os::Loop& loop, std::string command, Notice notice);
  // Returns when the server says something or hangs up, or after `limit`.
  [[nodiscard]] bool await_word(std::chrono::milliseconds limit) const;

 private:
  bool read();
  std::optional<pmi::Message> next_answer();

  int socket_;
  std::chrono::seconds patience_;
  bool broken_ = false;  // An answer is overdue, so none can be matched with its request.
  pmi::Decoder decoder_;
  std::string notice_command_;
  Notice notice_;
  Handle listening_;
};

}  // namespace muster::client
