#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/id_set.hpp"
#include "base/ids.hpp"

namespace muster::pmi {

// One job's keys and values, as one host knows them. Neither may hold a zero byte.
class Store {
 public:
  static constexpr std::size_t most_bytes = std::size_t{256} << 20;  // Put on one host, in all.

  Store(HostId self, IdSet hosts) : self_(self), hosts_(std::move(hosts)) {}

  [[nodiscard]] const std::string* find(const std::string& key) const;
  // For this host alone. Both throw Error past the limit.
  void keep(const std::string& key, const std::string& value);
  // For the other hosts too, from the next barrier with them.
  void put(const std::string& key, const std::string& value);

  // What was put here that those hosts may lack.
  [[nodiscard]] Bytes news_for(const IdSet& hosts) const;
  // Says how far the news goes as of now.
  [[nodiscard]] std::size_t mark() const { return journal_.size(); }
  // Those hosts have the news up to that mark; `news` is all of theirs, end to end.
  void exchanged(const IdSet& hosts, std::size_t mark, std::string_view news);

 private:
  HostId self_;
  IdSet hosts_;
  std::unordered_map<std::string, std::string> values_;
  std::size_t bytes_ = 0;
  Bytes journal_;                      // Host, key and value of each put, each ended by a zero.
  std::map<IdSet, std::size_t> told_;  // Marks, by audience.
};

}  // namespace muster::pmi
