#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "base/lifetime.hpp"
#include "core/messaging/router.hpp"
#include "link/stream.hpp"
#include "os/loop.hpp"

namespace muster::link {

// A link over a stream. Its owner attaches it to the router; it detaches itself.
class Channel final : public core::Link {
 public:
  // Called once, when the peer has gone (no cause) or sent nonsense. May destroy the channel.
  using Closed = std::function<void(const std::string& cause)>;

  Channel(os::Loop& loop, core::Router& router, std::unique_ptr<Stream> stream, Closed closed);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() override;

  void send(wire::Frame frame) override;
  // Everything sent so far has been handed to the system.
  [[nodiscard]] bool flushed() const { return queue_.empty(); }
  // Grows while the peer is alive and sending.
  [[nodiscard]] std::uint64_t bytes_received() const { return bytes_received_; }
  // Stops or resumes reading, to slow the peer down.
  void pause(bool paused);

 private:
  struct Outgoing {
    wire::Header header;
    wire::Frame frame;
  };

  void read();
  void write();
  void close(const std::string& cause);

  os::Loop& loop_;
  core::Router& router_;
  std::unique_ptr<Stream> stream_;
  Closed closed_;
  wire::FrameReader reader_;
  std::uint64_t bytes_received_ = 0;
  std::deque<Outgoing> queue_;
  std::size_t sent_ = 0;  // Of the oldest.
  Handle readable_;
  Handle writable_;
  Lifetime lifetime_;
};

}  // namespace muster::link
