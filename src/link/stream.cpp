#include "link/stream.hpp"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <deque>

namespace muster::link {
namespace {

std::vector<iovec> gather(std::span<const std::string_view> pieces) {
  std::vector<iovec> vectors;
  vectors.reserve(pieces.size());
  for (const auto piece : pieces) {
    vectors.push_back({const_cast<char*>(piece.data()), piece.size()});  // NOLINT(*-const-cast)
  }
  return vectors;
}

std::optional<std::size_t> written(ssize_t count) {
  if (count < 0 && errno != EAGAIN && errno != EINTR) return std::nullopt;
  return count < 0 ? 0 : count;
}

std::optional<std::size_t> received(ssize_t count) {
  if (count < 0 && errno == EAGAIN) return std::nullopt;
  return std::max<ssize_t>(count, 0);
}

constexpr int send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;

// Where a message is small, the kernel's handling of a msghdr is a fair part of its cost.
class SocketStream : public Stream {
 public:
  explicit SocketStream(os::Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int read_fd() const override { return socket_.get(); }
  [[nodiscard]] int write_fd() const override { return socket_.get(); }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    return received(::recv(read_fd(), buffer.data(), buffer.size(), MSG_DONTWAIT));
  }

  std::optional<std::size_t> write(std::span<const std::string_view> pieces,
                                   const Descriptors* /*descriptors*/) override {
    std::array<char, 1024> joined;  // NOLINT(*-member-init): only what is filled is sent.
    std::size_t size = 0;
    for (const std::string_view piece : pieces) {
      if (piece.size() > joined.size() - size) return send(pieces, {});
      size += piece.copy(joined.data() + size, piece.size());
    }
    return written(::send(write_fd(), joined.data(), size, send_flags));
  }

 protected:
  [[nodiscard]] std::optional<std::size_t> send(std::span<const std::string_view> pieces,
                                                msghdr message) const {
    auto vectors = gather(pieces);
    message.msg_iov = vectors.data();
    message.msg_iovlen = vectors.size();
    return written(::sendmsg(write_fd(), &message, send_flags));
  }

 private:
  os::Fd socket_;
};

class DescriptorStream final : public SocketStream {
 public:
  using SocketStream::SocketStream;

  std::optional<std::size_t> read(std::span<char> buffer) override {
    iovec vector{buffer.data(), buffer.size()};
    Control control{};
    msghdr message{.msg_iov = &vector,
                   .msg_iovlen = 1,
                   .msg_control = control.bytes.data(),
                   .msg_controllen = control.bytes.size()};
    const auto count = ::recvmsg(read_fd(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0) return received(count);
    const cmsghdr* const header = CMSG_FIRSTHDR(&message);
    if (header != nullptr || (message.msg_flags & MSG_CTRUNC) != 0) keep_descriptors(header);
    return count;
  }

  std::optional<std::size_t> write(std::span<const std::string_view> pieces,
                                   const Descriptors* descriptors) override {
    if (descriptors == nullptr) return SocketStream::write(pieces, nullptr);
    Numbers numbers{};
    std::size_t count = 0;
    for (const os::Fd& fd : descriptors->fds) numbers.at(count++) = fd.get();
    Control control{};
    const msghdr message{.msg_control = control.bytes.data(),
                         .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    cmsghdr* const header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(count * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), numbers.data(), count * sizeof(int));
    return send(pieces, message);
  }

  std::shared_ptr<Descriptors> take_descriptors() override {
    if (received_.empty()) return nullptr;
    auto oldest = std::move(received_.front());
    received_.pop_front();
    return oldest;
  }

 private:
  using Numbers = std::array<int, Descriptors::most>;
  struct alignas(cmsghdr) Control {
    std::array<char, CMSG_SPACE(sizeof(Numbers))> bytes;
  };

  // With no descriptors to spare, fewer come than were sent, or none; the entry keeps the order.
  void keep_descriptors(const cmsghdr* header) {
    const auto& descriptors = received_.emplace_back(std::make_shared<Descriptors>());
    if (header == nullptr) return;
    Numbers numbers{};
    const std::size_t size = header->cmsg_len - CMSG_LEN(0);
    std::memcpy(numbers.data(), CMSG_DATA(header), size);
    for (const int fd : std::span(numbers).first(size / sizeof(int))) {
      descriptors->fds.emplace_back(fd);
    }
  }

  std::deque<std::shared_ptr<Descriptors>> received_;
};

class PipeStream final : public Stream {
 public:
  PipeStream(os::Fd reader, os::Fd writer, std::string unread)
      : reader_(std::move(reader)), writer_(std::move(writer)), unread_(std::move(unread)) {
    os::set_nonblocking(reader_.get());
    os::set_nonblocking(writer_.get());
  }

  [[nodiscard]] int read_fd() const override { return reader_.get(); }
  [[nodiscard]] int write_fd() const override { return writer_.get(); }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (unread_.empty()) {
      const auto count = os::read_some(reader_.get(), buffer.data(), buffer.size());
      widen(reader_, read_, count.value_or(0));
      return count;
    }
    const std::size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.erase(0, count);
    return count;
  }

  [[nodiscard]] bool has_buffered() const override { return !unread_.empty(); }

  std::optional<std::size_t> write(std::span<const std::string_view> pieces,
                                   const Descriptors* /*descriptors*/) override {
    const auto vectors = gather(pieces);
    const auto count =
        written(::writev(writer_.get(), vectors.data(), static_cast<int>(vectors.size())));
    widen(writer_, written_, count.value_or(0));
    return count;
  }

 private:
  static void widen(const os::Fd& pipe, std::uint64_t& total, std::size_t count) {
    constexpr int width = 1 << 20;
    constexpr std::uint64_t busy = std::uint64_t{2} * width;
    if (total < busy && total + count >= busy) os::resize_pipe(pipe.get(), width);
    total += count;
  }

  os::Fd reader_;
  os::Fd writer_;
  std::string unread_;
  std::uint64_t read_ = 0;
  std::uint64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Stream> socket_stream(os::Fd socket) {
  return std::make_unique<SocketStream>(std::move(socket));
}

std::unique_ptr<Stream> descriptor_stream(os::Fd socket) {
  return std::make_unique<DescriptorStream>(std::move(socket));
}

std::unique_ptr<Stream> pipe_stream(os::Fd reader, os::Fd writer, std::string unread) {
  return std::make_unique<PipeStream>(std::move(reader), std::move(writer), std::move(unread));
}

}  // namespace muster::link
