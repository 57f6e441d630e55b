#pragma once

#include <map>
#include <set>

#include "core/messaging/messenger.hpp"
#include "wire/client.hpp"

namespace muster::core {

// Passes a client's stdin on to the hosts that read it, no faster than the slowest takes it.
class InputRelay {
 public:
  InputRelay(Messenger& messenger, Name client, std::uint64_t ticket)
      : messenger_(messenger), client_(client), ticket_(ticket) {}

  // A restarted job goes on from where its last attempt left off.
  void open(JobId job, const IdSet& hosts);
  void from_client(Bytes bytes);
  void taken(HostId host, const wire::InputTaken& taken);

 private:
  void ask_for_more();

  Messenger& messenger_;
  Name client_;
  std::uint64_t ticket_;
  JobId job_ = 0;
  IdSet hosts_;
  std::map<HostId, std::uint64_t> totals_;
  std::multiset<std::uint64_t> ordered_totals_;
  std::uint64_t sent_ = 0;
  std::uint64_t asked_ = 0;  // And not yet received.
  bool ended_ = false;
};

}  // namespace muster::core
