#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/result.hpp"
#include "base/scheduler.hpp"
#include "wire/names.hpp"
#include "wire/wire_up.hpp"

namespace muster::core {

// Published names, and the lookups that wait for them. wire/names.hpp has the rules. Callbacks run
// inside these calls, and must not call back in.
class Directory {
 public:
  // How far Range::session reaches.
  enum class Session : bool { family, everyone };
  using Found = std::function<void(Result<wire::Lookup::Reply>)>;
  using Published = std::function<void(Result<wire::Done>)>;
  using Taken = std::function<void(const wire::Publication&)>;

  // Names and waiting lookups together. All of it fits in one message.
  static constexpr std::size_t most_bytes = std::size_t{768} << 20;

  // `taken` hears of each name that its first read removes, before the reader does.
  Directory(Scheduler& scheduler, Session session, Taken taken = nullptr)
      : scheduler_(scheduler), session_(session), taken_(std::move(taken)) {}

  // `done` is called before any waiting lookup is answered.
  void publish(const wire::Publish& request, const Published& done);
  void lookup(wire::Lookup request, Found done);
  Result<wire::Done> unpublish(const wire::Unpublish& request);
  [[nodiscard]] std::vector<wire::Publication> list(const wire::Party& asker) const;

  // Drops the names that were to last no longer, and fails those ranks' lookups.
  void depart(const std::string& pool, const wire::Departed& departed);
  void drop_pool(const std::string& pool);

  // For keeping a copy of a directory, and for rebuilding one from copies.
  [[nodiscard]] std::vector<wire::Publication> all() const;
  void restore(const wire::Publication& name);  // Nothing, if its place is taken.
  void remove(const wire::Publication& name);

 private:
  // A key holds one name in each: a range, and as much of a party as that range tells apart.
  using Place = std::pair<wire::Range, wire::Party>;
  using Ticket = std::pair<wire::Party, std::uint64_t>;
  struct Waiter {
    wire::Lookup request;
    Found done;
    Handle deadline;
  };

  [[nodiscard]] Place place(wire::Range range, const wire::Party& party) const;
  [[nodiscard]] const wire::Publication* at(const std::string& key, const Place& place) const;
  [[nodiscard]] bool sees(const wire::Party& asker, const wire::Publication& name) const;
  [[nodiscard]] std::vector<const wire::Publication*> matches(const wire::Lookup& request) const;
  [[nodiscard]] std::optional<Failure> objection(const wire::Publish& request) const;
  wire::Lookup::Reply read(const std::vector<const wire::Publication*>& names);
  void insert(wire::Publication name);
  void erase(const wire::Publication& name);
  void wake(const std::string& key);
  Found dismiss(Ticket ticket);
  void drop(const wire::Party& first, const wire::Party& last, wire::Persistence longest);

  Scheduler& scheduler_;
  Session session_;
  Taken taken_;
  std::unordered_map<std::string, std::map<Place, wire::Publication>> names_;
  std::map<wire::Party, std::unordered_set<const wire::Publication*>> owned_;
  std::map<Ticket, Waiter> waiters_;
  std::unordered_map<std::string, std::map<std::uint64_t, wire::Party>> awaited_;  // Oldest first.
  std::uint64_t tickets_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace muster::core
