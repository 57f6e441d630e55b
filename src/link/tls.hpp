#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.hpp"
#include "link/stream.hpp"
#include "os/loop.hpp"

namespace muster::link {

// Gets a stream whose other end has proved itself, or why there is none.
using Connected = std::function<void(Result<std::unique_ptr<Stream>>)>;

// TLS 1.3 between holders of one key; there are no certificates. After a write to such a stream
// has found no room, the next must start with the same bytes.
class Tls {
 public:
  enum class Side : bool { client, server };

  explicit Tls(std::string key);  // Loads OpenSSL. Throws Error.

  // Never calls back inside this call. The handle and the stream may outlive this object.
  [[nodiscard]] Handle shake_hands(os::Loop& loop, os::Fd socket, Side side, Connected done) const;

  struct Library;

 private:
  std::shared_ptr<Library> library_;
};

}  // namespace muster::link
