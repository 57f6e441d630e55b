#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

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

  using Lent = std::vector<std::string_view>;

  void send(wire::Frame frame) override { send(std::move(frame), {}); }
  // With more payload, which is not copied and must stay as it is until flushed().
  void send(wire::Frame frame, Lent lent);
  // Everything sent so far has been handed to the system.
  [[nodiscard]] bool flushed() const { return !writable_; }
  // Something that was sent never left, because the peer had gone.
  [[nodiscard]] bool dropped() const { return dropped_; }
  // Grows while the peer is alive and sending.
  [[nodiscard]] std::uint64_t bytes_received() const { return bytes_received_; }
  // Stops or resumes reading, to slow the peer down.
  void pause(bool paused);
  // From now on frames with such tags stay in order only among themselves: others go first.
  void let_overtake(bool (*is_bulk)(wire::Tag)) { is_bulk_ = is_bulk; }
  // Sends the frame if nothing has been written since the last call. Alone of all the methods, any
  // thread may call this one.
  void keep_alive(wire::Frame frame);

 private:
  struct Outgoing {
    wire::Header header;
    wire::Frame frame;
    Lent lent;
    std::size_t lent_size = 0;
    [[nodiscard]] std::size_t size() const {
      return header.size() + frame.payload.size() + lent_size;
    }
  };

  void read();
  bool has_buffered();
  void write();
  bool write_queues();
  void gather_pieces();
  void close(const std::string& cause);

  os::Loop& loop_;
  core::Router& router_;
  std::unique_ptr<Stream> stream_;
  Closed closed_;
  wire::FrameReader reader_;
  std::uint64_t bytes_received_ = 0;
  bool (*is_bulk_)(wire::Tag) = nullptr;
  std::mutex mutex_;            // For the stream and the next five.
  std::deque<Outgoing> queue_;  // In the order in which they will go.
  std::deque<Outgoing> bulk_;   // Joins the queue, a little at a time, whenever that is empty.
  std::size_t sent_ = 0;        // Of the oldest.
  std::vector<std::string_view> pieces_;  // Of the write under way.
  bool wrote_ = false;
  bool dropped_ = false;
  Handle readable_;
  Handle writable_;
  Lifetime lifetime_;
};

}  // namespace muster::link
