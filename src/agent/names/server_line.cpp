#include "agent/names/server_line.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "link/connect.hpp"
#include "os/files.hpp"
#include "wire/messaging.hpp"

namespace muster::agent {
namespace {

constexpr std::chrono::seconds connect_limit{8};
constexpr std::chrono::milliseconds between_tries{25};
constexpr std::chrono::seconds beat{2};
constexpr int most_silent_beats = 4;
constexpr int most_mute_links = 32;

}  // namespace

link::Contact locate_server(const std::string& text) {
  if (!text.starts_with("file:") && !text.starts_with("FILE:")) return link::Contact::parse(text);
  const std::string path = text.substr(text.find(':') + 1);
  std::optional<link::Contact> contact;
  for_each_line(os::read_file(path), path, [&](std::string_view line, std::size_t /*number*/) {
    if (contact) throw UsageError("a second line after the URI");
    contact = link::Contact::parse(line);
  });
  if (!contact) throw UsageError(path + " holds no URI");
  return *contact;
}

ServerLine::ServerLine(os::Loop& loop, Duration patience, Events events)
    : loop_(loop),
      patience_(patience),
      events_(std::move(events)),
      messenger_(loop, Name::client(0)) {}

void ServerLine::want() {
  if (channel_) {
    if (!pulse_) check_pulse(channel_->bytes_received(), 0);
  } else if (!opening_) {
    deadline_ = loop_.now() + patience_;
    opening_ = loop_.after({}, [this] { attempt(); });
  }
}

void ServerLine::attempt() {
  link::Contact contact;
  try {
    contact = events_.locate();
  } catch (const Error& error) {
    return attempt_failed({Failure::Kind::invalid, error.what()});
  }
  server_ = contact.description();
  const auto done = [this](Result<std::unique_ptr<link::Stream>> stream) {
    if (stream) return open(std::move(*stream));
    attempt_failed({Failure::Kind::unreachable,
                    fmt::format("cannot reach {}: {}", server_, stream.failure().message)});
  };
  opening_ = link::connect(loop_, std::move(contact), {}, connect_limit, done);
}

void ServerLine::attempt_failed(Failure failure) {
  if (loop_.now() < deadline_) {
    opening_ = loop_.after(between_tries, [this] { attempt(); });
    return;
  }
  opening_.reset();
  if (patience_ > Duration{}) {
    failure = {Failure::Kind::unreachable,
               fmt::format("{} (still, after {})", failure.message, format_seconds(patience_))};
  }
  events_.failed(failure);
}

void ServerLine::open(std::unique_ptr<link::Stream> stream) {
  opening_.reset();
  channel_ = std::make_unique<link::Channel>(loop_, messenger_.router(), std::move(stream),
                                             [this](const std::string& cause) { closed(cause); });
  messenger_.router().attach_parent(*channel_, Name::head());
  check_pulse(0, 0);
  events_.opened();
}

void ServerLine::closed(const std::string& cause) {
  mute_links_ = channel_->bytes_received() == 0 ? mute_links_ + 1 : 0;
  pulse_.reset();
  channel_.reset();
  if (cause.empty() && mute_links_ < most_mute_links) return events_.dropped();
  mute_links_ = 0;
  events_.failed(
      {Failure::Kind::unreachable,
       fmt::format("lost {}: {}", server_, cause.empty() ? "it keeps hanging up" : cause)});
}

void ServerLine::check_pulse(std::uint64_t heard, int silent_beats) {
  pulse_ = loop_.after(beat, [this, heard, silent_beats] {
    if (!events_.busy()) return pulse_.reset();
    const int silent = channel_->bytes_received() == heard ? silent_beats + 1 : 0;
    if (silent == most_silent_beats) {
      return closed(fmt::format("it said nothing for {} s", beat.count() * silent));
    }
    messenger_.request(Name::head(), wire::Ping{}, [](const auto& /*result*/) {});
    check_pulse(channel_->bytes_received(), silent);
  });
}

}  // namespace muster::agent
