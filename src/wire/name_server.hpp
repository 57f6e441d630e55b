#pragma once

#include "wire/names.hpp"
#include "wire/wire_up.hpp"

// Between a head and a name server, beyond the requests of names.hpp that it passes on.
namespace muster::wire {

// A head's first words on a new link. Its pool's names last no longer than that link.
struct JoinNames {
  static constexpr Tag tag = tags::names + 5;
  using Reply = Done;
  std::string pool;
  std::vector<Publication> names;  // What an earlier server held for it.
  void serialize(auto& archive) { archive(pool, names); }
};

struct LeaveNames {
  static constexpr Tag tag = tags::names + 6;
  using Reply = Done;
  std::string pool;
  Departed departed;
  void serialize(auto& archive) { archive(pool, departed); }
};

// Server to a name's publisher: its first read has removed it.
struct NameTaken {
  static constexpr Tag tag = tags::names + 7;
  Publication name;  // Without its value.
  void serialize(auto& archive) { archive(name); }
};

// Server to heads, as it closes: these names outlive their publishers, so bring them to the next.
struct NamesBequest {
  static constexpr Tag tag = tags::names + 8;
  std::vector<Publication> names;
  void serialize(auto& archive) { archive(names); }
};

// Agent to head: answered once its job may start, as far as the name server is concerned.
struct AwaitNames {
  static constexpr Tag tag = tags::names + 9;
  using Reply = Done;
  void serialize(auto& /*archive*/) {}
};

}  // namespace muster::wire
