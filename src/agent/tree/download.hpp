#pragma once

#include <functional>
#include <string>

#include "core/messaging/messenger.hpp"
#include "os/fd.hpp"
#include "wire/tree.hpp"

namespace muster::agent {

// Copies one of the head's files to a new file here, a few pieces at a time.
class Download {
 public:
  using Finished = std::function<void(const Result<wire::Done>&)>;  // May destroy the download.

  // Throws Error if the copy can't be made.
  Download(core::Messenger& messenger, wire::ReadPiece source, std::string path, Finished finished);

 private:
  void ask();
  void store(std::uint64_t offset, const wire::ReadPiece::Reply& piece);
  void finish(const Result<wire::Done>& result);

  core::Messenger& messenger_;
  wire::ReadPiece next_;
  std::string path_;
  Finished finished_;
  os::Fd file_;
  std::optional<std::uint64_t> size_;
  std::size_t under_way_ = 0;
  Lifetime lifetime_;
};

}  // namespace muster::agent
