#include "agent/head/caller_stream.hpp"

#include <fcntl.h>

#include <cerrno>

namespace muster::agent {

CallerStream::CallerStream(os::Loop& loop, os::Fd fd, std::shared_ptr<os::Worker> worker)
    : loop_(loop), fd_(std::make_shared<os::Fd>(std::move(fd))), worker_(std::move(worker)) {}

CallerStream::~CallerStream() {
  if (callers_pipe_size_ > 0) os::resize_pipe(fd_->get(), callers_pipe_size_);
}

void CallerStream::write(Bytes bytes, os::Worker::Done done) {
  constexpr std::uint64_t busy = std::uint64_t{4} << 20;
  if (written_ < busy && written_ + bytes.size() >= busy) {
    const int size = ::fcntl(fd_->get(), F_GETPIPE_SZ);
    if (size > 0 && size < os::wide_pipe) {
      callers_pipe_size_ = size;
      os::resize_pipe(fd_->get());
    }
  }
  written_ += bytes.size();

  // A pipe or a socket that has room spares us the thread.
  const std::size_t taken = worker_->idle() ? os::write_if_room(fd_->get(), bytes) : 0;
  if (taken == bytes.size()) return loop_.post([done = std::move(done)] { done(0); });
  worker_->run(
      [weak = std::weak_ptr(fd_), bytes = std::move(bytes), taken] {
        const auto fd = weak.lock();
        return !fd || os::write_all(fd->get(), std::string_view(bytes).substr(taken)) ? 0 : errno;
      },
      std::move(done));
}

}  // namespace muster::agent
