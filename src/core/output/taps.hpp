#pragma once

#include <functional>
#include <map>

#include "core/messaging/messenger.hpp"
#include "core/output/console.hpp"
#include "wire/tools.hpp"

namespace muster::core {

// The tools that follow one job's output.
class Taps {
 public:
  // Gets back what an exclusive tool was sent, but left without taking.
  using Return = std::function<void(Rank, wire::Stream, Bytes, Receipt)>;

  // Subscriptions' numbers are unique in the pool, as a tool may follow several jobs.
  Taps(Messenger& messenger, JobId job, Return give_back)
      : messenger_(messenger),
        give_back_(std::move(give_back)),
        last_tap_(std::uint64_t{job} << 32) {}

  Result<wire::Subscribe::Reply> open(Name tool, wire::Subscribe wish);
  bool close(Name tool, std::uint64_t tap);
  void tool_left(Name tool);
  void drop_all();

  // True if a tool has taken it for itself.
  bool offer(Rank rank, wire::Stream stream, const Bytes& bytes, const Receipt& receipt);
  // Tells the tools that the job is over. `receipt` is kept while they are still reading.
  void finish(const Receipt& receipt);

 private:
  struct Tap {
    Name tool;
    wire::Subscribe wish;
    std::size_t behind = 0;  // Bytes sent and not yet answered.
    std::uint64_t missed = 0;
  };

  void send(Tap& tap, wire::Tapped message, Receipt receipt);
  void wait_for_copies();

  Messenger& messenger_;
  Return give_back_;
  std::map<std::uint64_t, Tap> taps_;
  std::uint64_t last_tap_;
  Receipt finishing_;
  Handle patience_;
  Lifetime lifetime_;
};

}  // namespace muster::core
