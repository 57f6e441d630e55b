#pragma once

#include "wire/hosts.hpp"

// Between neighbouring agents.
namespace muster::wire {

// What a new agent is told before it has a link.
struct Welcome {
  std::string pool_token;
  StartSpec start;
  HostId parent = 0;
  HostId host = 0;
  // Not empty when one command starts many agents: their names, compressed, from `host` on.
  std::string host_list;
  std::string contact;  // Where to call the parent. Empty: it is on stdin and stdout.
  void serialize(auto& archive) { archive(pool_token, start, parent, host, host_list, contact); }
};

// Has no payload and no handler: its arrival is all that counts.
constexpr Tag heartbeat_tag = tags::tree + 4;

// Child to parent, and so on up to the head, so that each agent on the way drops its routes.
struct BranchLost {
  static constexpr Tag tag = tags::tree + 5;
  HostsLost lost;
  void serialize(auto& archive) { archive(lost); }
};

// In the same way: the first of these could not be started from below, so the head is to try.
struct HandBack {
  static constexpr Tag tag = tags::tree + 6;
  Grow branch;
  void serialize(auto& archive) { archive(branch); }
};

// An inner agent to the head: send that agent, which srun has started, on to me. The only answer is
// a failure, once the agent has ended or has come back.
struct Summon {
  static constexpr Tag tag = tags::tree + 8;
  using Reply = Done;
  HostId host = 0;
  std::string contact;
  void serialize(auto& archive) { archive(host, contact); }
};

// Child to parent: part of a file on the head's host.
struct ReadPiece {
  static constexpr Tag tag = tags::tree + 7;
  static constexpr std::uint64_t size = std::uint64_t{256} << 10;
  struct Reply {
    std::uint64_t file_size = 0;
    std::uint32_t mode = 0;
    Bytes bytes;
    void serialize(auto& archive) { archive(file_size, mode, bytes); }
  };
  JobId job = 0;
  std::string name;
  // For a program: where its name is looked up.
  std::string directory;
  std::optional<std::string> search_path;
  std::uint64_t offset = 0;

  auto operator<=>(const ReadPiece&) const = default;
  void serialize(auto& archive) { archive(job, name, directory, search_path, offset); }
};

// Ranks' output, and what has to stay behind it. On a link between agents all else may go first.
bool is_bulk(Tag tag);

}  // namespace muster::wire
