#include "agent/tree/lobby.hpp"

#include <bit>

#include "base/error.hpp"
#include "link/connect.hpp"

namespace muster::agent {

link::Transports transports_of(const wire::StartSpec& start) {
  return {start.include_transports, start.exclude_transports};
}

Lobby::Lobby(os::Loop& loop, const wire::StartSpec& start, Arrived arrived)
    : loop_(loop),
      arrived_(std::move(arrived)),
      listener_(loop,
                {.transports = transports_of(start),
                 .interfaces = start.interface.empty() ? "all" : start.interface},
                [this](std::unique_ptr<link::Stream> stream) {
                  const auto caller = callers_.insert(callers_.end(), {std::move(stream)});
                  caller->readable = loop_.when_readable(caller->stream->read_fd(),
                                                         [this, caller] { listen_to(caller); });
                  listen_to(caller);
                }) {}

void Lobby::listen_to(std::list<Caller>::iterator caller) {
  const auto count = caller->stream->read(std::span(caller->host).subspan(caller->heard));
  caller->heard += count.value_or(0);
  if (count != 0U && caller->heard < caller->host.size()) return;
  const auto host = std::bit_cast<HostId>(caller->host);
  auto stream = std::move(caller->stream);
  callers_.erase(caller);
  const Arrived arrived = arrived_;
  if (count != 0U) arrived(host, std::move(stream));
}

std::unique_ptr<link::Stream> Lobby::call(os::Loop& loop, const std::string& uri,
                                          const wire::StartSpec& start, HostId host) {
  constexpr std::chrono::seconds patience{30};
  std::optional<Result<std::unique_ptr<link::Stream>>> answer;
  const Handle calling =
      link::connect(loop, link::Contact::parse(uri), transports_of(start), patience,
                    [&](auto result) { answer.emplace(std::move(result)); });
  while (!answer) loop.run_once();
  if (!*answer) throw Error("its agent could not call back: " + answer->failure().message);

  const auto number = std::bit_cast<std::array<char, sizeof host>>(host);
  const std::string_view hello(number.data(), number.size());
  if ((**answer)->write({&hello, 1}, nullptr) != hello.size()) throw Error("the call was cut off");
  return std::move(**answer);
}

}  // namespace muster::agent
