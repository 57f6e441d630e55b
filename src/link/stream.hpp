#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/fd.hpp"
#include "wire/frame.hpp"

namespace muster::link {

struct Descriptors : wire::Attachment {
  static constexpr std::size_t most = 8;
  std::vector<os::Fd> fds;
};

// The bytes under a channel; one kind per transport. Nothing here blocks.
class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual int read_fd() const = 0;
  [[nodiscard]] virtual int write_fd() const = 0;
  // As os::read_some.
  virtual std::optional<std::size_t> read(std::span<char> buffer) = 0;
  // As os::write_some, of the pieces end to end. Descriptors, if any, go with the first byte.
  virtual std::optional<std::size_t> write(std::span<const std::string_view> pieces,
                                           const Descriptors* descriptors) = 0;
  // There is more to read, though read_fd() doesn't show it.
  [[nodiscard]] virtual bool has_buffered() const { return false; }
  // The oldest descriptors that came with what was read.
  virtual std::shared_ptr<Descriptors> take_descriptors() { return nullptr; }
};

std::unique_ptr<Stream> socket_stream(os::Fd socket);
// The same over a Unix socket, and it alone carries descriptors.
std::unique_ptr<Stream> descriptor_stream(os::Fd socket);
// Two pipes, or the like, that are this process's alone. SIGPIPE must be blocked. `unread` was
// taken from the reader too early, and comes first.
std::unique_ptr<Stream> pipe_stream(os::Fd reader, os::Fd writer, std::string unread = {});

}  // namespace muster::link
