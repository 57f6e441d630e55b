#include "client/pmi_line.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <muster/muster.hpp>

#include "base/error.hpp"

namespace muster::client {

void PmiLine::say(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      throw RuntimeError(Errc::launcher, "the launcher has closed PMI_FD");
    }
    if (count > 0) bytes.remove_prefix(count);
  }
}

pmi::Message PmiLine::hear(std::string_view awaited) {
  broken_ = true;
  for (;;) {
    if (auto answer = next_answer()) {
      broken_ = false;
      next_answer();  // Notices may have come behind it.
      return std::move(*answer);
    }
    if (!await_word(patience_)) {
      throw RuntimeError(Errc::launcher, fmt::format("the launcher gave no answer to {} in {} s",
                                                     awaited, patience_.count()));
    }
    if (!read()) throw RuntimeError(Errc::launcher, "the launcher has closed PMI_FD");
  }
}

pmi::Message PmiLine::ask(const pmi::Message& request) {
  if (broken_) throw RuntimeError(Errc::launcher, "the launcher has stopped answering");
  say(pmi::encode(pmi::Version::one, request));
  return hear(request.command);
}

void PmiLine::listen(os::Loop& loop, std::string command, Notice notice) {
  notice_command_ = std::move(command);
  notice_ = std::move(notice);
  listening_ = loop.when_readable(socket_, [this] {
    if (!read()) listening_.reset();
    next_answer();
  });
}

bool PmiLine::await_word(std::chrono::milliseconds limit) const {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  pollfd watched{.fd = socket_, .events = POLLIN};
  for (auto left = limit; left.count() > 0;
       left = limit - std::chrono::duration_cast<decltype(left)>(Clock::now() - start)) {
    const auto step = static_cast<int>(std::min<std::int64_t>(left.count(), INT_MAX));
    if (::poll(&watched, 1, step) > 0) return true;
  }
  return false;
}

bool PmiLine::read() {
  std::array<char, 4096> buffer;  // NOLINT(*-member-init): filled by recv.
  const auto count = ::recv(socket_, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) decoder_.feed({buffer.data(), static_cast<std::size_t>(count)});
  return count > 0 || (count < 0 && errno == EAGAIN);
}

std::optional<pmi::Message> PmiLine::next_answer() {
  try {
    while (auto message = decoder_.next()) {
      if (!notice_ || message->command != notice_command_) return message;
      notice_(*message);
    }
    return std::nullopt;
  } catch (const Error& error) {
    throw RuntimeError(Errc::launcher, std::string("the launcher sent ") + error.what());
  }
}

}  // namespace muster::client
