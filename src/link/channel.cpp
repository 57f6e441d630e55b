#include "link/channel.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace muster::link {

Channel::Channel(os::Loop& loop, core::Router& router, std::unique_ptr<Stream> stream,
                 Closed closed)
    : loop_(loop), router_(router), stream_(std::move(stream)), closed_(std::move(closed)) {
  pause(false);
}

Channel::~Channel() { router_.detach(*this); }

void Channel::send(wire::Frame frame, Lent lent) {
  if (!stream_) return;
  std::size_t lent_size = 0;
  for (const std::string_view piece : lent) lent_size += piece.size();
  const wire::Header header = wire::header_of(frame, lent_size);
  {
    const std::scoped_lock lock(mutex_);
    auto& queue = is_bulk_ != nullptr && is_bulk_(frame.tag) ? bulk_ : queue_;
    queue.push_back({header, std::move(frame), std::move(lent), lent_size});
  }
  if (!writable_) write();
}

void Channel::keep_alive(wire::Frame frame) {
  const std::scoped_lock lock(mutex_);
  if (!stream_ || std::exchange(wrote_, false)) return;
  const wire::Header header = wire::header_of(frame);
  if (queue_.empty()) queue_.push_back({header, std::move(frame)});
  write_queues();  // What finds no room goes with the next frame.
  wrote_ = false;
}

void Channel::pause(bool paused) {
  if (paused || !stream_) {
    readable_.reset();
  } else if (!readable_) {
    readable_ = loop_.when_readable(stream_->read_fd(), [this] { read(); });
    if (has_buffered()) loop_.post(lifetime_.guard([this] { read(); }));
  }
}

void Channel::read() {
  const auto alive = lifetime_.watch();
  while (readable_) {
    std::unique_lock lock(mutex_);
    const auto count = stream_->read(reader_.space());
    lock.unlock();
    if (!count) return;
    if (*count == 0) return close({});
    bytes_received_ += *count;
    reader_.commit(*count);
    for (;;) {
      std::optional<wire::Frame> frame;
      try {
        frame = reader_.next();
      } catch (const Error& error) {
        return close(error.what());
      }
      if (!frame) break;
      if (frame->attachment) frame->attachment = stream_->take_descriptors();
      router_.receive(*this, std::move(*frame));
      if (alive.expired()) return;
    }
    if (!has_buffered()) return;
  }
}

bool Channel::has_buffered() {
  const std::scoped_lock lock(mutex_);
  return stream_->has_buffered();
}

void Channel::write() {
  const std::scoped_lock lock(mutex_);
  if (write_queues()) {
    writable_.reset();
  } else if (!writable_) {
    writable_ = loop_.when_writable(stream_->write_fd(), [this] { write(); });
  }
}

void Channel::gather_pieces() {
  constexpr std::size_t most_pieces = 64;
  pieces_.clear();
  std::size_t skip = sent_;
  const auto add = [&](std::string_view piece) {
    if (skip < piece.size() && pieces_.size() < most_pieces) pieces_.push_back(piece.substr(skip));
    skip -= std::min(skip, piece.size());
  };
  for (const Outgoing& next : queue_) {
    if (pieces_.size() == most_pieces || (next.frame.attachment && !pieces_.empty())) break;
    add({next.header.data(), next.header.size()});
    add(next.frame.payload);
    std::ranges::for_each(next.lent, add);
  }
}

// False if there is more to write, and no room.
bool Channel::write_queues() {
  constexpr std::size_t bulk_batch = 65536;
  while (!queue_.empty() || !bulk_.empty()) {
    if (queue_.empty()) {
      for (std::size_t taken = 0; taken < bulk_batch && !bulk_.empty(); bulk_.pop_front()) {
        taken += queue_.emplace_back(std::move(bulk_.front())).size();
      }
    }
    gather_pieces();
    const wire::Attachment* attachment = sent_ == 0 ? queue_[0].frame.attachment.get() : nullptr;
    const auto count = stream_->write(pieces_, dynamic_cast<const Descriptors*>(attachment));
    if (!count) {
      // The peer is gone. Reading goes on, to get its last words, and closes the channel.
      dropped_ = true;
      queue_.clear();
      bulk_.clear();
      sent_ = 0;
      break;
    }
    if (*count == 0) return false;
    wrote_ = true;
    for (sent_ += *count; !queue_.empty() && sent_ >= queue_[0].size(); queue_.pop_front()) {
      sent_ -= queue_[0].size();
    }
  }
  return true;
}

void Channel::close(const std::string& cause) {
  readable_.reset();
  writable_.reset();
  {
    const std::scoped_lock lock(mutex_);
    dropped_ = dropped_ || !queue_.empty();
    queue_.clear();
    bulk_.clear();
    stream_.reset();
  }
  router_.detach(*this);
  const Closed closed = std::move(closed_);
  closed(cause);
}

}  // namespace muster::link
