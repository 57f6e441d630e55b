#pragma once

#include <map>

#include "core/crew/crew.hpp"
#include "os/loop.hpp"

namespace muster::agent {

// Feeds relayed stdin to those of one job's ranks that read it on this host.
class RankInput {
 public:
  RankInput(os::Loop& loop, core::Crew& crew) : loop_(loop), crew_(crew) {}

  // Before any input comes. It is kept until every reader has had it.
  void expect(Rank rank) { readers_[rank]; }
  [[nodiscard]] bool expects(Rank rank) const { return readers_.contains(rank); }
  // The end that the rank reads from.
  os::Fd open(Rank rank);
  void feed(Bytes bytes);
  void close(Rank rank);

 private:
  struct Reader {
    os::Fd pipe;
    Handle writable;
    std::uint64_t taken = 0;
  };

  void write(Rank rank);
  void report_soon();
  void report();

  os::Loop& loop_;
  core::Crew& crew_;
  std::map<Rank, Reader> readers_;
  std::map<std::uint64_t, Bytes> pieces_;  // By the offset at which each ends.
  std::uint64_t total_ = 0;
  bool ended_ = false;
  Handle report_;
};

}  // namespace muster::agent
