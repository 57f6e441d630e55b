#pragma once

#include <string_view>

#include "base/ids.hpp"

// A message is a plain struct that lists its fields in serialize(), and has a `tag`; a request
// also names its `Reply`. Its family's source file says MUSTER_CODEC for it (see archive.hpp), so
// that nothing else compiles the serialization library.
namespace muster::wire {

template <class Message>
Bytes encode(const Message& message);

// Throws Error unless the bytes are exactly one Message.
template <class Message>
Message decode(std::string_view bytes);

// The reply to a request that has no result.
struct Done {
  void serialize(auto& /*archive*/) {}
};

}  // namespace muster::wire
