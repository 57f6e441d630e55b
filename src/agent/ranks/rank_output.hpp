#pragma once

#include <functional>
#include <list>

#include "core/crew/line_gatherer.hpp"
#include "os/loop.hpp"

namespace muster::agent {

// Reads what one job's ranks write on this host, for as long as there is credit.
class RankOutput {
 public:
  RankOutput(os::Loop& loop, core::LineGatherer& gatherer, wire::Terminal terminal)
      : loop_(loop), gatherer_(gatherer), terminal_(terminal) {}

  // The end that the rank writes to.
  os::Fd open(Rank rank, wire::Stream stream);
  void resume();
  // Takes what has been written by now, though a process that is spared may hold the pipes open.
  void drain(std::function<void()> drained);
  void close_all();

 private:
  struct Source {
    Rank rank = 0;
    wire::Stream stream = wire::Stream::out;
    os::Fd reader;
    Handle readable;
    bool widened = false;
    std::uint64_t small_reads = 0;  // In quick succession.
    unsigned idle_rests = 0;
    Duration last_read{};
  };
  using Place = std::list<Source>::iterator;

  void watch(Place source);
  void rest(Place source);
  void end_rest();
  // The bytes taken. The source is closed if it has ended or, with `last`, if it is empty.
  std::size_t read(Place source, bool last);
  void close(Place source);
  void drain_some();

  os::Loop& loop_;
  core::LineGatherer& gatherer_;
  wire::Terminal terminal_;
  std::list<Source> sources_;
  std::vector<Place> paused_;  // In the order in which they had something to say.
  std::vector<Place> resting_;
  Handle rest_;
  std::size_t widened_ = 0;
  std::function<void()> drained_;
  std::size_t drained_bytes_ = 0;  // From the first source.
  Lifetime lifetime_;
};

}  // namespace muster::agent
