#include "agent/tree/lobby.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/connect.hpp"

namespace muster::agent {
namespace {

// A new connection has room for this much. If it is broken, reading will show that.
void say(link::Stream& stream, std::string_view bytes) { stream.write({&bytes, 1}, nullptr); }

Result<std::unique_ptr<link::Stream>> call(os::Loop& loop, const wire::Welcome& welcome,
                                           std::string_view uri, Duration patience) {
  std::optional<Result<std::unique_ptr<link::Stream>>> answer;
  const Handle calling =
      link::connect(loop, link::Contact::parse(uri), transports_of(welcome.start), patience,
                    [&](auto result) { answer.emplace(std::move(result)); });
  while (!answer) loop.run_once();
  const auto number = std::bit_cast<std::array<char, sizeof(HostId)>>(welcome.host);
  if (*answer) say(***answer, {number.data(), number.size()});
  return std::move(*answer);
}

// Byte by byte, as frames may follow.
std::string read_line(os::Loop& loop, link::Stream& stream) {
  const Handle wake = loop.when_readable(stream.read_fd(), [] {});
  for (std::string line;;) {
    char letter = 0;
    const auto count = stream.read({&letter, 1});
    if (count == 0U) throw Error("the head hung up");
    if (letter == '\n') return line;
    count ? line.push_back(letter) : loop.run_once();
  }
}

}  // namespace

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

void Lobby::direct(link::Stream& caller, HostId parent, const std::string& uri) {
  say(caller, std::to_string(parent) + " " + uri + "\n");
}

std::unique_ptr<link::Stream> call_parent(os::Loop& loop, wire::Welcome& welcome) {
  using namespace std::chrono_literals;
  for (;;) {
    auto first = call(loop, welcome, welcome.contact, 30s);
    if (!first) throw Error("its agent could not call back: " + first.failure().message);
    if (welcome.host_list.empty()) return std::move(*first);

    const std::string line = read_line(loop, **first);
    const auto words = split(line, ' ');
    welcome.parent = parse_number<HostId>(words.at(0)).value_or(0);
    if (words.at(1).empty()) return std::move(*first);
    if (auto second = call(loop, welcome, words[1], 5s)) return std::move(*second);
  }
}

}  // namespace muster::agent
