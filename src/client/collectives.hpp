#pragma once

#include <vector>

#include "client/post.hpp"

namespace muster::client {

// Who takes part in a collective, in order.
class Members {
 public:
  // The whole job.
  Members(Rank self, Rank size) : size_(size), place_(self) {}
  // Throws unless these are different ranks of the job, with `self` among them.
  Members(Rank self, Rank size, const std::vector<int>& subset);

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint32_t place() const { return place_; }  // Of this process.
  [[nodiscard]] std::uint32_t place_of(int rank) const;         // Throws if it has none.
  [[nodiscard]] Rank at(std::uint32_t place) const { return list_.empty() ? place : list_[place]; }
  [[nodiscard]] std::uint64_t signature() const { return signature_; }

 private:
  std::vector<Rank> list_;
  std::uint32_t size_ = 0;
  std::uint32_t place_ = 0;
  std::uint64_t signature_ = 0;
};

// Collectives over a tree of messages, not through the launcher, which would wait for ever on a
// rank that has left. Each edge carries its steps even after a fault, so that all members learn of
// the fault and later collectives still match.
class Collectives {
 public:
  explicit Collectives(Post& post) : post_(post) {}

  // A barrier that also tells whether any member passed true.
  bool any(const Members& members, bool flag);
  std::vector<Bytes> allgather(const Members& members, Bytes value);
  Bytes broadcast(const Members& members, int root, Bytes value);

 private:
  enum class Operation : std::uint8_t { barrier, allgather, broadcast };

  Step run(Operation operation, const Members& members, std::uint32_t root, Step step);
  Step hear(Rank from, std::uint64_t signature);
  void tell(const std::vector<Rank>& ranks, Step& step);

  Post& post_;
  bool unfinished_ = false;
};

}  // namespace muster::client
