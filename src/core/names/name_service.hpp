#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "core/names/directory.hpp"

namespace muster::core {

// Answers requests for names from a directory: in a head for its own pool, and in a name server for
// the heads and tools that connect.
class NameService {
 public:
  NameService(Messenger& messenger, Directory::Session session);

  Directory& directory() { return directory_; }
  void client_left(Name client);

  // After a change of server: no request is answered until these pools have brought their names
  // back, or are excused.
  void expect(std::set<std::string> pools) { expected_ = std::move(pools); }
  void excuse(const std::string& pool);
  // Leaves the names that would be lost with this server to the pools other than `own_pool`.
  void bequeath(const std::string& own_pool);

 private:
  template <class Request>
  void serve_in_turn(auto handler);

  Messenger& messenger_;
  Directory directory_;
  std::map<std::string, Name> clients_;  // By pool.
  std::set<std::string> expected_;
  std::deque<std::pair<Name, std::function<void()>>> held_;
  std::vector<Handle> handlers_;
};

}  // namespace muster::core
