#pragma once

#include <optional>
#include <string>

#include "agent/names/server_line.hpp"
#include "os/loop.hpp"

namespace muster::cli {

// A command's conversation with a server, one request at a time. Trouble with the link is thrown.
class ServerCall {
 public:
  // `limit` is for the whole conversation; 0: none.
  ServerCall(std::function<link::Contact()> locate, Duration patience, Duration limit = {});

  template <class Request>
  Result<typename Request::Reply> ask(const Request& request) {
    std::optional<Result<typename Request::Reply>> answer;
    line_.messenger().request(Name::head(), request,
                              [&answer](auto result) { answer = std::move(result); });
    line_.want();
    while (!answer) loop_.run_once();
    return std::move(*answer);
  }

  [[nodiscard]] Duration now() const { return loop_.now(); }

 private:
  os::Loop loop_;
  agent::ServerLine line_;
  Handle limit_;
};

}  // namespace muster::cli
