#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.hpp"

// The little that Muster reads of what a PMIx client sends. All of it goes on to libpmix unchanged.
namespace muster::pmix {

// A connection's first message.
struct Greeting {
  bool tool = false;
  std::string job;  // These two say which rank it is, unless it is a tool.
  Rank rank = 0;

  // How many more bytes must follow these to make a greeting. Throws Error if that is too many.
  static std::size_t lacks(std::string_view bytes);
  // Throws Error.
  static Greeting parse(std::string_view bytes);
};

// Follows the messages after the greeting, for what libpmix tells its host late or never.
class Observer {
 public:
  enum class Seen : std::uint8_t {
    commit,
    finalize,
    job_fence,  // It has entered a fence of its whole job.
  };

  Observer(std::string job, std::function<void(Seen)> seen)
      : job_(std::move(job)), seen_(std::move(seen)) {}

  void feed(std::string_view bytes);

 private:
  void examine(std::string_view body) const;

  std::string job_;
  std::function<void(Seen)> seen_;
  Bytes start_;           // Of the message that is coming in.
  std::size_t skip_ = 0;  // The rest of it.
};

}  // namespace muster::pmix
