#pragma once

#include <map>
#include <string>

#include "client/launcher.hpp"
#include "client/messages.hpp"

namespace muster::client {

// Keys and values of any size, on top of a launcher's small ones.
//
// With each commit a rank leaves an index of what it put since the last. So the launcher is never
// asked for a key that it lacks, nor given one twice: launchers differ on both.
class Store {
 public:
  explicit Store(Launcher& launcher) : launcher_(launcher) {}

  // Returns once all ranks have.
  void swap_cards(const Card& ours);
  const Card& card(Rank rank);

  void put(const std::string& key, Bytes value);
  [[nodiscard]] bool has_news() const { return !news_.entries.empty(); }
  // All ranks call it together.
  void commit();
  std::optional<Bytes> get(Rank rank, const std::string& key);

 private:
  struct Known {
    std::uint64_t commits = 0;  // How many of the rank's indexes have been read.
    Index index;
  };

  void put_blob(const std::string& name, std::string_view bytes);
  Bytes get_blob(Rank rank, const std::string& name);

  Launcher& launcher_;
  std::map<Rank, Card> cards_;
  std::map<std::string, Bytes> own_;
  Index news_;
  std::uint64_t blobs_ = 0;
  std::uint64_t commits_ = 0;
  std::map<Rank, Known> known_;
};

}  // namespace muster::client
