#include "core/names/directory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "base/text.hpp"

namespace muster::core {
namespace {

using wire::Party;
using wire::Persistence;
using wire::Publication;
using wire::Range;

constexpr std::array every_range{Range::process, Range::custom, Range::host,   Range::job,
                                 Range::session, Range::global, Range::runtime};
constexpr auto last_id = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t bookkeeping = 400;  // Bytes, for a name or for a key that is waited for.

std::size_t weight_of(const std::string& key, const wire::Value& value,
                      const std::vector<Name>& audience) {
  return bookkeeping + 2 * key.size() + value.bytes.size() + sizeof(Name) * audience.size();
}

std::size_t weight_of(const wire::Lookup& request) {
  std::size_t bytes = 0;
  for (const std::string& key : request.keys) bytes += weight_of(key, {}, {});
  return bytes;
}

Failure directory_full() {
  return {Failure::Kind::invalid,
          fmt::format("the names would pass their limit of {} MiB", Directory::most_bytes >> 20)};
}

Failure unknown_name(const std::vector<std::string>& keys) {
  return {Failure::Kind::not_found, "no such name: " + join(keys, ", ")};
}

// One that is never read lasts as long as a session's.
Persistence longest_life(const Publication& name) {
  return name.persistence == Persistence::first_read ? Persistence::session : name.persistence;
}

}  // namespace

Directory::Place Directory::place(Range range, const Party& party) const {
  const Party family{.pool = party.pool, .family = party.family};
  switch (range) {
    case Range::process:
      return {range, party};
    case Range::custom:
      return {range, family};
    case Range::host:
      return {range, {.pool = party.pool, .family = party.family, .host = party.host}};
    case Range::job:
      return {range, {.pool = party.pool, .family = party.family, .job = party.job}};
    case Range::global:
      return {range, {}};
    default:
      return {range, session_ == Session::family ? family : Party{}};
  }
}

const Publication* Directory::at(const std::string& key, const Place& place) const {
  const auto places = names_.find(key);
  if (places == names_.end()) return nullptr;
  const auto found = places->second.find(place);
  return found == places->second.end() ? nullptr : &found->second;
}

bool Directory::sees(const Party& asker, const Publication& name) const {
  if (place(name.range, asker) != place(name.range, name.publisher)) return false;
  if (name.range != Range::custom || asker == name.publisher) return true;
  return std::ranges::any_of(name.audience, [&](Name member) {
    return member.job == asker.job &&
           (member.rank == asker.rank || member.rank == wire::Publish::whole_job);
  });
}

std::vector<const Publication*> Directory::matches(const wire::Lookup& request) const {
  std::vector<const Publication*> found;
  for (const std::string& key : request.keys) {
    for (const Range range : every_range) {
      if ((range == Range::runtime) != (request.range == Range::runtime)) continue;
      const Publication* const name = at(key, place(range, request.who));
      if (name != nullptr && sees(request.who, *name) &&
          place(request.range, request.who) == place(request.range, name->publisher)) {
        found.push_back(name);
        break;
      }
    }
  }
  return found;
}

std::optional<Failure> Directory::objection(const wire::Publish& request) const {
  const auto invalid = [](std::string why) {
    return Failure{Failure::Kind::invalid, std::move(why)};
  };
  if (request.entries.empty()) return invalid("there is nothing to publish");
  if (request.range > Range::runtime || request.persistence > Persistence::indefinite) {
    return invalid("there is no such range or persistence");
  }
  std::size_t bytes = bytes_;
  std::unordered_set<std::string_view> keys;
  for (const auto& [key, value] : request.entries) {
    if (key.empty() || key.size() > wire::longest_name) {
      return invalid(fmt::format("a name takes 1 to {} bytes", wire::longest_name));
    }
    if (value.bytes.size() > wire::largest_named_value) {
      return invalid(fmt::format("a value takes at most {} MiB", wire::largest_named_value >> 20));
    }
    if (!keys.insert(key).second || at(key, place(request.range, request.who)) != nullptr) {
      return Failure{Failure::Kind::exists, "already published: " + key};
    }
    bytes += weight_of(key, value, request.audience);
  }
  if (bytes > most_bytes) return directory_full();
  return std::nullopt;
}

void Directory::publish(const wire::Publish& request, const Published& done) {
  if (auto failure = objection(request)) return done(std::move(*failure));
  for (const auto& [key, value] : request.entries) {
    insert({key, value, request.who, request.range, request.persistence, request.audience});
  }
  done(wire::Done{});
  for (const wire::Entry& entry : request.entries) wake(entry.key);
}

void Directory::lookup(wire::Lookup request, Found done) {
  if (request.keys.size() > 1) {
    std::unordered_set<std::string> seen;
    std::erase_if(request.keys, [&](const std::string& key) { return !seen.insert(key).second; });
  }
  request.wait = std::min<std::size_t>(request.wait, request.keys.size());
  const auto found = matches(request);
  if (found.size() >= request.wait) {
    return found.empty() ? done(unknown_name(request.keys)) : done(read(found));
  }
  if (bytes_ + weight_of(request) > most_bytes) return done(directory_full());

  bytes_ += weight_of(request);
  const Ticket ticket{request.who, ++tickets_};
  for (const std::string& key : request.keys) awaited_[key].emplace(ticket.second, request.who);
  Handle deadline;
  if (request.timeout) {
    constexpr wire::Milliseconds century = std::chrono::years(100);
    deadline = scheduler_.after(std::clamp(*request.timeout, {}, century), [this, ticket] {
      const std::string keys = join(waiters_.at(ticket).request.keys, ", ");
      dismiss(ticket)(Failure{Failure::Kind::timeout, "timed out waiting for " + keys});
    });
  }
  waiters_[ticket] = {std::move(request), std::move(done), std::move(deadline)};
}

wire::Lookup::Reply Directory::read(const std::vector<const Publication*>& names) {
  wire::Lookup::Reply reply;
  for (const Publication* const name : names) {
    reply.found.push_back(*name);
    if (name->persistence != Persistence::first_read) continue;
    if (taken_) taken_(*name);
    erase(*name);
  }
  return reply;
}

void Directory::wake(const std::string& key) {
  for (std::uint64_t after = 0; names_.contains(key);) {
    const auto queue = awaited_.find(key);
    if (queue == awaited_.end()) return;
    const auto next = queue->second.upper_bound(after);
    if (next == queue->second.end()) return;
    after = next->first;
    const Ticket ticket{next->second, after};
    const wire::Lookup& request = waiters_.at(ticket).request;
    const auto found = matches(request);
    if (found.size() >= request.wait) dismiss(ticket)(read(found));
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's may be destroyed here.
Directory::Found Directory::dismiss(Ticket ticket) {
  Waiter waiter = std::move(waiters_.extract(ticket).mapped());
  bytes_ -= weight_of(waiter.request);
  for (const std::string& key : waiter.request.keys) {
    const auto queue = awaited_.find(key);
    queue->second.erase(ticket.second);
    if (queue->second.empty()) awaited_.erase(queue);
  }
  return std::move(waiter.done);
}

Result<wire::Done> Directory::unpublish(const wire::Unpublish& request) {
  const auto in_range = [&](Range range) {
    return request.range ? range == *request.range : range != Range::runtime;
  };
  std::unordered_set<const Publication*> doomed;
  if (const auto own = owned_.find(request.who); request.keys.empty() && own != owned_.end()) {
    doomed = own->second;
    std::erase_if(doomed, [&](const Publication* name) { return !in_range(name->range); });
  }
  for (const std::string& key : request.keys) {
    std::optional failure = unknown_name({key});
    for (const Range range : every_range) {
      const Publication* const name = at(key, place(range, request.who));
      if (name == nullptr || !in_range(range) || !sees(request.who, *name)) continue;
      if (name->publisher == request.who) {
        doomed.insert(name);
        failure.reset();
      } else if (failure) {
        failure = {Failure::Kind::denied, "only its publisher can remove " + key};
      }
    }
    if (failure) return *failure;
  }
  for (const Publication* const name : doomed) erase(*name);
  return wire::Done{};
}

std::vector<Publication> Directory::list(const Party& asker) const {
  std::vector<Publication> found = all();
  std::erase_if(found, [&](const Publication& name) {
    return name.range == Range::runtime || !sees(asker, name);
  });
  std::ranges::sort(found, {},
                    [](const Publication& name) { return std::tie(name.key, name.range); });
  return found;
}

void Directory::depart(const std::string& pool, const wire::Departed& departed) {
  const JobId family = departed.family;
  const JobId job = departed.job;
  for (const auto [first, last] : departed.ranks.ranges()) {
    drop({pool, family, job, first}, {pool, family, job, last, last_id}, Persistence::process);
  }
  if (departed.job_over) {
    drop({pool, family, job}, {pool, family, job, last_id, last_id}, Persistence::job);
  }
  if (departed.family_over) {
    drop({pool, family}, {pool, family, last_id, last_id, last_id}, Persistence::session);
  }
}

void Directory::drop_pool(const std::string& pool) {
  drop({pool}, {pool, last_id, last_id, last_id, last_id}, Persistence::session);
}

void Directory::drop(const Party& first, const Party& last, Persistence longest) {
  std::vector<const Publication*> doomed;
  for (auto own = owned_.lower_bound(first); own != owned_.end() && own->first <= last; ++own) {
    for (const Publication* const name : own->second) {
      if (longest_life(*name) <= longest) doomed.push_back(name);
    }
  }
  for (const Publication* const name : doomed) erase(*name);
  for (auto waiter = waiters_.lower_bound({first, 0});
       waiter != waiters_.end() && waiter->first.first <= last;) {
    dismiss((waiter++)->first)(Failure{Failure::Kind::unreachable, "the asker is gone"});
  }
}

std::vector<Publication> Directory::all() const {
  std::vector<Publication> found;
  for (const auto& [key, places] : names_) {
    for (const auto& [place, name] : places) found.push_back(name);
  }
  return found;
}

void Directory::restore(const Publication& name) {
  if (at(name.key, place(name.range, name.publisher)) != nullptr) return;
  insert(name);
  wake(name.key);
}

void Directory::remove(const Publication& name) {
  if (const Publication* const own = at(name.key, place(name.range, name.publisher))) erase(*own);
}

void Directory::insert(Publication name) {
  bytes_ += weight_of(name.key, name.value, name.audience);
  Publication& slot = names_[name.key][place(name.range, name.publisher)];
  slot = std::move(name);
  owned_[slot.publisher].insert(&slot);
}

void Directory::erase(const Publication& name) {
  bytes_ -= weight_of(name.key, name.value, name.audience);
  const auto own = owned_.find(name.publisher);
  own->second.erase(&name);
  if (own->second.empty()) owned_.erase(own);
  const auto places = names_.find(name.key);
  places->second.erase(place(name.range, name.publisher));
  if (places->second.empty()) names_.erase(places);
}

}  // namespace muster::core
