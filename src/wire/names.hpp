#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/job.hpp"

// The name service. Requests go to the head, which passes on those that concern other launches.
namespace muster::wire {

constexpr std::size_t longest_name = 4096;
constexpr std::size_t largest_named_value = std::size_t{256} << 20;

// On whose behalf a request is made. As constructed, it is the user at a command line.
struct Party {
  std::string pool;  // Its token.
  JobId family = 0;
  JobId job = 0;
  Rank rank = 0;
  HostId host = 0;

  auto operator<=>(const Party&) const = default;
  void serialize(auto& archive) { archive(pool, family, job, rank, host); }
};

Party party_of(const Launch& launch, Rank rank);

// Who can see a name, narrowest first. In a lookup: whose names count.
enum class Range : std::uint8_t {
  process,
  custom,  // The publisher's chosen audience, within its family.
  host,    // The family's ranks on the same host.
  job,
  session,  // The family, and all launches that share names with it.
  global,   // And the other jobs of its pool.
  runtime,  // As session, but a space apart that only Muster's own lookups see.
};

// When a name goes, unless it is unpublished first.
enum class Persistence : std::uint8_t {
  first_read,  // With the first lookup that finds it, or with the publisher's family.
  process,
  job,
  session,  // With the publisher's family.
  indefinite,
};

struct Value {
  // Numbers are decimal text, and a boolean is "true" or "false", so any client can read them.
  enum class Type : std::uint8_t { text, bytes, boolean, integer, real };
  Type type = Type::text;
  Bytes bytes;
  std::uint16_t pmix_type = 0;  // If PMIx published it: the exact type to give back.

  auto operator<=>(const Value&) const = default;
  void serialize(auto& archive) { archive(type, bytes, pmix_type); }
};

struct Entry {
  std::string key;
  Value value;
  void serialize(auto& archive) { archive(key, value); }
};

struct Publication {
  std::string key;
  Value value;
  Party publisher;
  Range range = Range::session;
  Persistence persistence = Persistence::process;
  std::vector<Name> audience;
  void serialize(auto& archive) { archive(key, value, publisher, range, persistence, audience); }
};

// All the entries or none: `exists` if a key is taken in that range, `invalid` past a limit.
struct Publish {
  static constexpr Tag tag = tags::names + 1;
  static constexpr Rank whole_job = 0xffffffff;  // As a rank in `audience`.
  using Reply = Done;
  Party who;
  std::vector<Entry> entries;
  Range range = Range::session;
  Persistence persistence = Persistence::process;
  std::vector<Name> audience;  // For Range::custom.
  void serialize(auto& archive) { archive(who, entries, range, persistence, audience); }
};

// For each key, the name of the narrowest range that the asker can see and whose publisher is
// within `range` of the asker. Fails with `not_found` if there is none at all, or with `timeout`.
struct Lookup {
  static constexpr Tag tag = tags::names + 2;
  struct Reply {
    std::vector<Publication> found;  // In the order of the keys; those not found are left out.
    void serialize(auto& archive) { archive(found); }
  };
  Party who;
  std::vector<std::string> keys;
  Range range = Range::session;
  std::uint32_t wait = 0;               // Until so many of the keys are there (at most, all).
  std::optional<Milliseconds> timeout;  // Nothing: for as long as the asker lives.
  void serialize(auto& archive) { archive(who, keys, range, wait, timeout); }
};

// Removes the asker's own names. If a key has none, nothing is removed, and it fails with `denied`
// (someone else's) or `not_found`.
struct Unpublish {
  static constexpr Tag tag = tags::names + 3;
  using Reply = Done;
  Party who;
  std::vector<std::string> keys;  // Empty: all that it has.
  std::optional<Range> range;     // Nothing: in every range.
  void serialize(auto& archive) { archive(who, keys, range); }
};

// Every name that the asker can see, by key. It doesn't count as a read.
struct ListNames {
  static constexpr Tag tag = tags::names + 4;
  using Reply = Lookup::Reply;
  Party who;
  void serialize(auto& archive) { archive(who); }
};

}  // namespace muster::wire
