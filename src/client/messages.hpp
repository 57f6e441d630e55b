#pragma once

#include <map>
#include <muster/muster.hpp>
#include <optional>
#include <string>

#include "base/id_set.hpp"
#include "wire/codec.hpp"
#include "wire/frame.hpp"

// What the library's processes say to each other, and keep with the launcher.
namespace muster::client {

// Like callers' messages, those of collectives wait in the mailbox until they are asked for.
constexpr wire::Tag collective_tag = wire::tags::user;
constexpr wire::Tag first_callers_tag = collective_tag + 1;

// The first frame on a connection, from whoever made it.
struct Hello {
  static constexpr wire::Tag tag = wire::tags::library + 1;
  std::optional<Rank> rank;  // Nothing, from another job.
  void serialize(auto& archive) { archive(rank); }
};

// The answer over TCP, where a listener may drop a connection that the other end thinks is made.
struct Welcome {
  static constexpr wire::Tag tag = wire::tags::library + 2;
  void serialize(auto& /*archive*/) {}
};

// Before a sender changes transport. The reply shows that all it sent before has arrived.
struct ChangeOver {
  static constexpr wire::Tag tag = wire::tags::library + 3;
  struct Reply {
    std::string uri;  // With a TCP port, opened now if there was none.
    void serialize(auto& archive) { archive(uri); }
  };
  void serialize(auto& /*archive*/) {}
};

// What a rank leaves with the launcher at the start.
struct Card {
  std::string host;
  std::string uri;
  IdSet cpus;
  void serialize(auto& archive) { archive(host, uri, cpus); }
};

// What a rank put between two barriers.
struct Index {
  struct Entry {
    Bytes value;
    std::uint64_t blob = 0;  // Where a large value is kept instead; counts from 1.
    void serialize(auto& archive) { archive(value, blob); }
  };
  std::map<std::string, Entry> entries;
  void serialize(auto& archive) { archive(entries); }
};

// A RuntimeError on its way to the other members of a collective.
struct Fault {
  Errc code = Errc::peer_gone;
  std::string what;
  std::optional<int> peer;
  void serialize(auto& archive) { archive(code, what, peer); }
};

// One step of a collective, up or down its tree.
struct Step {
  std::uint64_t signature = 0;  // Of the operation and its members.
  std::optional<Fault> fault;
  bool flag = false;                      // Set if any member set it.
  std::map<std::uint32_t, Bytes> values;  // By place among the members; empty ones are left out.
  void serialize(auto& archive) { archive(signature, fault, flag, values); }
};

}  // namespace muster::client
