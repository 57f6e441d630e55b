#include "pmix/relay.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

#include "os/tcp.hpp"

namespace muster::pmix {

Relay::Relay(os::Loop& loop, os::Fd client, os::Fd library, std::string_view greeting,
             Events events)
    : loop_(loop),
      client_(std::move(client)),
      library_(std::move(library)),
      events_(std::move(events)),
      inward_{client_.get(), library_.get()},
      outward_{library_.get(), client_.get()} {
  os::disable_nagle(client_);
  // libpmix serves nobody else until it has the whole greeting.
  os::write_all(library_.get(), greeting);
  os::set_nonblocking(library_.get());
  await_input(inward_);
  await_input(outward_);
}

void Relay::await_input(Direction& way) {
  way.watch = loop_.when_readable(way.from, [this, &way] { read(way); });
}

void Relay::read(Direction& way) {
  std::array<char, 256 << 10> buffer;  // NOLINT(*-member-init): the read fills it.
  const auto count = os::read_some(way.from, buffer.data(), buffer.size());
  if (!count) return;
  if (*count == 0) {
    way.watch.reset();
    return &way == &inward_ ? events_.left() : close();
  }
  const std::string_view bytes(buffer.data(), *count);
  if (&way == &inward_) {
    const int on = 1;  // The kernel forgets this as soon as we answer.
    ::setsockopt(client_.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
    events_.sent(bytes);
  } else {
    events_.answered();
  }
  // What can't be written any more is dropped; the reader of that side sees the end.
  way.held = bytes.substr(os::write_some(way.to, bytes).value_or(bytes.size()));
  if (!way.held.empty()) way.watch = loop_.when_writable(way.to, [this, &way] { write_held(way); });
}

void Relay::write_held(Direction& way) {
  way.held.erase(0, os::write_some(way.to, way.held).value_or(way.held.size()));
  if (!way.held.empty()) return;
  await_input(way);
  if (&way == &inward_) return;
  for (const auto& task : std::exchange(after_catching_up_, {})) task();
}

void Relay::catch_up() {
  if (inward_.watch && inward_.held.empty()) read(inward_);
}

void Relay::cut_off() {
  inward_.watch.reset();
  ::shutdown(client_.get(), SHUT_RDWR);
}

void Relay::hang_up() {
  ::shutdown(library_.get(), SHUT_WR);
  cut_off();
}

void Relay::when_caught_up(std::function<void()> task) {
  if (outward_.held.empty()) return task();
  after_catching_up_.push_back(std::move(task));
}

void Relay::close() const {
  const auto closed = events_.closed;
  closed();
}

}  // namespace muster::pmix
