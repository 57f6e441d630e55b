#pragma once

#include <optional>
#include <string>

#include "core/messaging/messenger.hpp"
#include "link/channel.hpp"

namespace muster::cli {

// A client's connection to a pool's head.
class HeadLink {
 public:
  HeadLink(os::Loop& loop, os::Fd socket);

  os::Loop& loop() { return loop_; }
  core::Messenger& messenger() { return messenger_; }
  [[nodiscard]] bool closed() const { return closed_; }

  // Runs the loop until the answer comes, or for `patience` at most.
  template <class Request>
  Result<typename Request::Reply> try_ask(const Request& request,
                                          std::optional<Duration> patience = std::nullopt) {
    using Answer = Result<typename Request::Reply>;
    const auto answer = std::make_shared<std::optional<Answer>>();
    messenger_.request(Name::head(), request, [answer](Answer got) { *answer = std::move(got); });
    const Handle timer = !patience ? nullptr : loop_.after(*patience, [answer] {
      *answer = Failure{Failure::Kind::timeout, "its agent does not answer"};
    });
    while (!*answer) loop_.run_once();
    return std::move(**answer);
  }

  // The same, but throws Error, with `subject` before the cause.
  template <class Request>
  typename Request::Reply ask(const std::string& subject, const Request& request) {
    auto answer = try_ask(request);
    if (!answer) throw error_for(subject, answer.failure());
    return std::move(*answer);
  }

 private:
  static Error error_for(const std::string& subject, const Failure& failure);

  os::Loop& loop_;
  core::Messenger messenger_;
  link::Channel channel_;
  bool closed_ = false;
};

// Throws UsageError if the user has no such pool on this host.
os::Fd connect_to_pool(const std::string& name);

}  // namespace muster::cli
