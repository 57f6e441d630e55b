#include "plan/seating.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "plan/cores.hpp"
#include "plan/gpus.hpp"
#include "plan/shares.hpp"

namespace muster::plan {
namespace {

// Objects that ranks are dealt to, and how many each has.
class Loads {
 public:
  // A rank fills `cost` of an object's `units`.
  Loads(std::vector<IdSet> objects, const std::vector<IdSet>& units, std::size_t cost)
      : objects_(std::move(objects)), load_(objects_.size()) {
    const bool are_units = objects_.size() == units.size();
    for (const IdSet& object : objects_) {
      room_.push_back((are_units ? 1 : numbers_of(units, object).size()) / cost);
    }
  }

  // The CPUs of the emptiest object that meets `home`. If `may_leave`, an object elsewhere that has
  // room comes before a full one at home.
  const IdSet& take(const IdSet& home, bool may_leave) {
    auto [known, is_new] = at_home_.try_emplace(home);
    if (is_new) known->second = numbers_of(objects_, home);
    std::size_t best = emptiest(known->second);
    if (may_leave && is_full(best)) {
      const std::size_t other = emptiest(IdSet::span(0, static_cast<IdSet::Id>(objects_.size())));
      if (!is_full(other)) best = other;
    }
    overloaded_ |= is_full(best);
    ++load_[best];
    return objects_[best];
  }

  [[nodiscard]] bool overloaded() const { return overloaded_; }

 private:
  [[nodiscard]] bool is_full(std::size_t object) const { return load_[object] >= room_[object]; }

  [[nodiscard]] std::size_t emptiest(const IdSet& among) const {
    if (among.empty()) return 0;
    std::size_t best = among.front();
    for (const auto next : among) {
      if (std::pair(is_full(next), load_[next]) < std::pair(is_full(best), load_[best]))
        best = next;
    }
    return best;
  }

  std::vector<IdSet> objects_;
  std::vector<std::size_t> load_;
  std::vector<std::size_t> room_;
  std::map<IdSet, IdSet> at_home_;
  bool overloaded_ = false;
};

// Gives each rank a home (the object it is mapped to, or its GPU's CPUs), then CPUs in that home,
// then its local rank.
class Seater {
 public:
  Seater(const Policy& policy, const SeatRequest& request)
      : policy_(policy),
        request_(request),
        usable_(usable_part(request.host, policy)),
        free_(usable_),
        cost_(std::max(policy.cpus_per_rank, 1U)) {
    seating_.seats.resize(request.count);
    const std::size_t cpus = std::min<std::size_t>(
        usable_.cpus.size(), usable_.quota == 0 ? usable_.cpus.size() : usable_.quota);
    seating_.oversubscribed = request.count + request.host.busy_slots > cpus;
    if (!request.host.busy_cpus.empty()) avoid_busy_cpus();
    units_ = free_.parts(policy.unit());
  }

  Seating finish() {
    choose_homes();
    if (policy_.gpus_per_rank > 0) hand_out_gpus();
    bind();
    follow_pins();
    number();
    for (Seat& seat : seating_.seats) {
      if (seat.cpus.empty() && !policy_.cpu_set.empty()) seat.cpus = usable_.cpus;
      bind_memory(seat, usable_, policy_.memory);
    }
    return std::move(seating_);
  }

 private:
  [[nodiscard]] bool maps_by_object() const { return policy_.mapping.level != Level::node; }

  void avoid_busy_cpus() {
    IdSet idle;
    std::size_t count = 0;
    for (const IdSet& unit : usable_.parts(policy_.unit())) {
      if (unit.intersects(request_.host.busy_cpus)) continue;
      idle.insert(unit);
      ++count;
    }
    crowded_ = count < std::size_t{request_.count} * cost_;
    if (!crowded_) free_ = usable_.within(idle);
  }

  void choose_homes() {
    const Mapping& mapping = policy_.mapping;
    std::vector<IdSet> objects = grouped_parts(free_, mapping.level, mapping.width);
    // Several cores for each rank can't lie inside one core.
    if (!maps_by_object() || (cost_ > 1 && objects.size() >= units_.size())) {
      homes_.assign(request_.count, free_.cpus);
    } else if (mapping.per_object > 0) {
      for (std::size_t rank = 0; rank < request_.count; ++rank) {
        homes_.push_back(objects[rank / mapping.per_object % objects.size()]);
      }
    } else {
      Loads loads(std::move(objects), units_, cost_);
      while (homes_.size() < request_.count) homes_.push_back(loads.take(free_.cpus, false));
    }
  }

  void hand_out_gpus() {
    IdSet left =
        IdSet::span(0, static_cast<IdSet::Id>(free_.gpus.size())) - request_.host.busy_gpus;
    const auto take = [&](Seat& seat, const IdSet& near, bool anywhere) {
      for (const auto gpu : IdSet(left)) {
        if (seat.gpus.size() == policy_.gpus_per_rank) return;
        if (!anywhere && !free_.gpus[gpu].cpus.intersects(near)) continue;
        seat.gpus.insert(gpu);
        left.erase(gpu);
      }
    };
    // Near ones for all, before anyone takes a far one.
    for (const bool anywhere : {false, true}) {
      if (!anywhere && !maps_by_object()) continue;
      for (std::size_t rank = 0; rank < request_.count; ++rank) {
        take(seating_.seats[rank], homes_[rank], anywhere);
      }
    }
    for (std::size_t rank = 0; rank < request_.count; ++rank) {
      Seat& seat = seating_.seats[rank];
      seat.environment = gpu_environment(free_, seat.gpus);
      IdSet near;
      for (const auto gpu : seat.gpus) near.insert(free_.gpus[gpu].cpus);
      if (!maps_by_object() && !near.empty()) homes_[rank] = near;
    }
  }

  void bind() {
    const Binding& binding = policy_.binding;
    if (binding.to == Binding::To::none) return;
    if (binding.to == Binding::To::cpu_list || binding.to == Binding::To::core_list) {
      bind_to_list();
    } else if (binding.to == Binding::To::object || policy_.cpus_per_rank > 0) {
      bind_as_stated();
    } else if (request_.sharing != Sharing::none) {
      if (request_.sharing == Sharing::by_cores && !crowded_) bind_to_objects(policy_.unit(), 1, 1);
    } else if (!crowded_ && !seating_.oversubscribed) {
      if (!maps_by_object() || !bind_to_objects(policy_.mapping.level, policy_.mapping.width, 1)) {
        bind_to_shares();
      }
    }
  }

  void bind_as_stated() {
    const Binding& binding = policy_.binding;
    const bool counted = policy_.cpus_per_rank > 0;
    const Level level = binding.to == Binding::To::object ? binding.level : policy_.unit();
    const bool separate = counted ? bind_to_objects(policy_.unit(), 1, cost_)
                                  : bind_to_objects(level, binding.width, 1);
    if (counted && level > policy_.unit()) {
      for (Seat& seat : seating_.seats) {
        seat.cpus = cpus_of(free_, level, numbers_of(free_.parts(level), seat.cpus));
      }
    }
    if (!separate && !binding.overload.value_or(!counted || policy_.oversubscribe == true)) {
      throw UsageError(fmt::format(
          "{} ranks with {} {}(s) each would share some on host {}; :overload-allowed permits that",
          request_.count, cost_, name_of(counted ? policy_.unit() : level),
          request_.host.entry.name));
    }
    seating_.oversubscribed |= !separate && shares_threads();
    seating_.movable = !seats_overlap() && level <= Level::core &&
                       request_.sharing == Sharing::none && policy_.cpu_set.empty() &&
                       request_.pins.empty();
  }

  // False if some object has more ranks than it has cores.
  bool bind_to_objects(Level level, std::uint32_t width, std::size_t each) {
    Loads loads(grouped_parts(free_, level, width), units_, 1);
    const bool may_leave = !maps_by_object() || policy_.mapping.per_object == 0;
    for (std::size_t rank = 0; rank < request_.count; ++rank) {
      for (std::size_t step = 0; step < std::min(each, units_.size()); ++step) {
        seating_.seats[rank].cpus.insert(loads.take(homes_[rank], may_leave));
      }
    }
    return !loads.overloaded() && each <= units_.size();
  }

  // The ranks of each home share it equally, or all share the host if that can't be done.
  void bind_to_shares() {
    std::map<IdSet, std::vector<std::size_t>> tenants;
    for (std::size_t rank = 0; rank < request_.count; ++rank) tenants[homes_[rank]].push_back(rank);
    IdSet seen;
    bool possible = true;
    for (const auto& [home, ranks] : tenants) {
      possible = possible && !seen.intersects(home) && ranks.size() <= home.size();
      seen.insert(home);
    }
    if (!possible) {
      tenants = {{free_.cpus, std::vector<std::size_t>(request_.count)}};
      std::iota(tenants.begin()->second.begin(), tenants.begin()->second.end(), 0);
    }
    for (const auto& [home, ranks] : tenants) {
      const auto shares = equal_shares(free_.within(home), ranks.size());
      for (std::size_t index = 0; index < ranks.size(); ++index) {
        // A rank that gets everything holds nothing against the jobs that it spawns.
        seating_.seats[ranks[index]].cpus = shares[index] == usable_.cpus ? IdSet{} : shares[index];
      }
    }
  }

  void bind_to_list() {
    const Binding& binding = policy_.binding;
    const Topology& whole = *request_.host.topology;
    std::vector<IdSet> list = binding.list;
    if (list.empty()) {
      for (const auto cpu : usable_.cpus) list.push_back({cpu});
    }
    for (std::size_t rank = 0; rank < request_.count; ++rank) {
      const IdSet& listed = list[rank % list.size()];
      const IdSet cpus =
          binding.to == Binding::To::cpu_list ? listed : cpus_of(whole, policy_.unit(), listed);
      if (!usable_.cpus.contains(cpus)) {
        throw UsageError(fmt::format("cannot bind to CPU {} on host {}, where {} are allowed",
                                     cpus.text(), request_.host.entry.name, usable_.cpus.text()));
      }
      seating_.seats[rank].cpus = cpus;
    }
    seating_.oversubscribed |= shares_threads();
  }

  void follow_pins() {
    if (request_.pins.empty() || policy_.binding.to == Binding::To::none) return;
    for (std::size_t rank = 0; rank < request_.count; ++rank) {
      const Pin& pin = *request_.pins[rank];
      if (pin.cores.empty()) continue;
      try {
        seating_.seats[rank].cpus = cpus_of_slot(usable_, policy_.unit(), pin.cores);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: on host {}, {}", pin.origin, pin.host, error.what()));
      }
    }
    seating_.oversubscribed |= shares_threads();
  }

  [[nodiscard]] bool seats_overlap() const {
    IdSet all;
    std::size_t total = 0;
    for (const Seat& seat : seating_.seats) {
      all.insert(seat.cpus);
      total += seat.cpus.size();
    }
    return total > all.size();
  }

  // Whether more ranks are bound to some CPUs than there are of them.
  [[nodiscard]] bool shares_threads() const {
    std::map<IdSet, std::size_t> ranks;
    return std::any_of(seating_.seats.begin(), seating_.seats.end(), [&](const Seat& seat) {
      return !seat.cpus.empty() && ++ranks[seat.cpus] > seat.cpus.size();
    });
  }

  // Goes round the objects, and each takes the next rank that lies on it, or all of them.
  void number() {
    const Ranking& ranking = policy_.ranking;
    if (ranking.by != Ranking::By::object || !request_.pins.empty()) return;
    const auto objects = free_.parts(ranking.level.value_or(policy_.mapping.level));
    std::vector<Seat> ordered;
    std::vector<bool> done(request_.count);
    std::vector<std::size_t> cursors(objects.size());
    for (bool progress = true; progress;) {
      const std::size_t before = ordered.size();
      for (std::size_t object = 0; object < objects.size(); ++object) {
        for (std::size_t& rank = cursors[object]; rank < request_.count; ++rank) {
          const IdSet& cpus = seating_.seats[rank].cpus;
          const IdSet& place = maps_by_object() || cpus.empty() ? homes_[rank] : cpus;
          if (done[rank] || !place.intersects(objects[object])) continue;
          done[rank] = true;
          ordered.push_back(seating_.seats[rank]);
          if (!ranking.fill) break;
        }
      }
      progress = ordered.size() > before;
    }
    // Not every CPU need be in an object of every level.
    for (std::size_t rank = 0; rank < request_.count; ++rank) {
      if (!done[rank]) ordered.push_back(seating_.seats[rank]);
    }
    seating_.seats = std::move(ordered);
  }

  const Policy& policy_;
  const SeatRequest& request_;
  Topology usable_;
  Topology free_;  // What other jobs leave of it; all of it, if that is too little.
  std::size_t cost_;
  bool crowded_ = false;
  std::vector<IdSet> units_;
  std::vector<IdSet> homes_;
  Seating seating_;
};

}  // namespace

Seating seat_ranks(const Policy& policy, const SeatRequest& request) {
  return Seater(policy, request).finish();
}

Topology usable_part(const Host& host, const Policy& policy) {
  if (policy.cpu_set.empty()) return *host.topology;
  try {
    return host.topology->within(cpus_of(*host.topology, policy.unit(), policy.cpu_set));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--cpu-set: on host {}, {}", host.entry.name, error.what()));
  }
}

std::vector<IdSet> grouped_parts(const Topology& topology, Level level, std::uint32_t width) {
  std::vector<IdSet> objects = topology.parts(level);
  if (width <= 1) return objects;
  std::vector<IdSet> groups(std::max<std::size_t>(objects.size() / width, 1));
  for (std::size_t index = 0; index < objects.size() && index / width < groups.size(); ++index) {
    groups[index / width].insert(objects[index]);
  }
  return groups;
}

void bind_memory(Seat& seat, const Topology& topology, const MemoryBinding& memory) {
  using Mode = MemoryBinding::Mode;
  seat.memory_mode = static_cast<int>(memory.mode);
  seat.memory_nodes = memory.nodes;
  if (memory.mode == Mode::inherit || memory.mode == Mode::local || !memory.nodes.empty()) return;
  for (const Topology::Object& object : topology.objects) {
    if (object.level == Level::numa && (seat.cpus.empty() || object.cpus.intersects(seat.cpus))) {
      seat.memory_nodes.insert(object.number);
    }
  }
  // The kernel prefers one node at most; among several, the nearest is what is meant.
  if (seat.memory_nodes.empty() ||
      (memory.mode == Mode::preferred && seat.memory_nodes.size() > 1)) {
    seat.memory_mode = static_cast<int>(Mode::local);
    seat.memory_nodes = {};
  }
}

}  // namespace muster::plan
