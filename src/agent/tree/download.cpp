#include "agent/tree/download.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace muster::agent {

Download::Download(core::Messenger& messenger, wire::ReadPiece source, std::string path,
                   Finished finished)
    : messenger_(messenger),
      next_(std::move(source)),
      path_(std::move(path)),
      finished_(std::move(finished)),
      file_(os::check(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                      "cannot write " + path_)) {
  ask();
}

void Download::ask() {
  ++under_way_;
  messenger_.request(
      messenger_.self(), next_,
      lifetime_.guard([this, offset = next_.offset](const Result<wire::ReadPiece::Reply>& piece) {
        if (!file_) return;
        if (!piece) return finish(piece.failure());
        try {
          store(offset, *piece);
        } catch (const Error& error) {
          return finish(Failure{.message = error.what()});
        }
        if (under_way_ == 0) finish(wire::Done{});
      }));
  next_.offset += wire::ReadPiece::size;
}

void Download::store(std::uint64_t offset, const wire::ReadPiece::Reply& piece) {
  constexpr std::size_t window = 4;
  const std::string what = "cannot write " + path_;
  if (!size_) os::check(::fchmod(file_.get(), piece.mode | S_IRUSR), what);
  const std::uint64_t size = size_.emplace(size_.value_or(piece.file_size));
  if (piece.file_size != size ||
      piece.bytes.size() != std::min(wire::ReadPiece::size, size - offset)) {
    throw Error(next_.name + " changed while it was being sent");
  }
  os::check(::lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET), what);
  if (!os::write_all(file_.get(), piece.bytes)) os::throw_errno(what);
  --under_way_;
  while (under_way_ < window && next_.offset < size) ask();
}

void Download::finish(const Result<wire::Done>& result) {
  file_.close();  // A program can't be run while it is open for writing.
  const Finished finished = std::move(finished_);
  finished(result);
}

}  // namespace muster::agent
