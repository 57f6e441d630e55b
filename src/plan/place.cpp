#include "plan/place.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "plan/host_list.hpp"
#include "plan/rooms.hpp"
#include "plan/seating.hpp"

namespace muster::plan {
namespace {

// A host's part in one section of the job.
struct Offer {
  Room* room = nullptr;
  std::uint32_t slots = 0;  // A round's worth, when the ranks wrap round.
  std::uint32_t free = 0;
  std::uint32_t limit = 0;
  std::uint32_t given = 0;
};

// Idle hosts that agree in all this get the same seating, which is worked out once.
struct Likeness {
  const Topology* topology = nullptr;
  std::uint32_t ranks = 0;
  Sharing sharing = Sharing::none;
  std::vector<std::string_view> pinned_cores;
  auto operator<=>(const Likeness&) const = default;
};

// Goes round the offers, giving each up to width(offer) ranks a turn and cap(offer) in all. Returns
// how many ranks are left.
std::uint32_t deal(std::vector<Offer>& offers, std::uint32_t count, auto width, auto cap,
                   auto give) {
  // Several offers may be of one host.
  const auto space = [&](const Offer& offer) {
    return std::min(minus(cap(offer), offer.given), minus(offer.room->limit, offer.room->dealt));
  };
  std::vector<Offer*> open;
  open.reserve(offers.size());
  for (Offer& offer : offers) open.push_back(&offer);
  while (count > 0 && !open.empty()) {
    std::erase_if(open, [&](Offer* offer) { return width(*offer) == 0 || space(*offer) == 0; });
    for (Offer* offer : open) {
      const std::uint32_t ranks = std::min({count, width(*offer), space(*offer)});
      offer->room->dealt += ranks;
      if (ranks == 0) continue;
      offer->given += ranks;
      count -= ranks;
      give(*offer, ranks);
    }
  }
  return count;
}

// Decides which host each rank goes to, and writes that down in blocks.
class Mapper {
 public:
  Mapper(const Policy& policy, std::span<const Host> hosts, Tenancy tenancy,
         bool as_if_idle = false)
      : policy_(policy), tenancy_(tenancy), rooms_(policy, hosts, tenancy, as_if_idle) {}

  // False if there is no room, and then shortage() says why.
  bool map(const std::vector<App>& apps) {
    std::uint64_t total = 0;
    for (const App& app : apps) total += app.count.value_or(0);
    check_size(total);
    return std::all_of(apps.begin(), apps.end(), [&](const App& app) {
      return policy_.mapping.pins.empty() ? map_section(app) : follow_pins(app);
    });
  }

  [[nodiscard]] const std::string& shortage() const { return shortage_; }

  Plan finish() {
    close_turn();
    close_block();
    std::vector<std::string_view> names;
    for (const Room* room : nodes_) {
      names.push_back(room->host->entry.name);
      const Plan::Run next{room->host->id, 1, seating_for(*room)};
      Plan::Run* const last = plan_.runs.empty() ? nullptr : &plan_.runs.back();
      if (last != nullptr && last->seating == next.seating &&
          last->first_host + last->nodes == next.first_host) {
        ++last->nodes;
      } else {
        plan_.runs.push_back(next);
      }
    }
    plan_.host_list = compress_hosts(names);
    plan_.universe = std::max(rooms_.universe(), size_);
    return std::move(plan_);
  }

 private:
  static void check_size(std::uint64_t ranks) {
    if (ranks > limits::ranks) {
      throw UsageError(fmt::format("{} ranks are past the limit of {}", ranks, limits::ranks));
    }
  }

  std::vector<Offer> offers_for(const App& app) {
    std::vector<Offer> offers;
    const auto add = [&](Room& room, std::optional<std::uint32_t> slots) {
      const std::uint32_t limit = minus(room.limit, room.taken);
      Offer offer{&room, room.slots, std::min(minus(room.free, room.taken), limit), limit};
      if (slots && !room.fixed) {
        offer.slots = *slots;
        offer.free = std::min(*slots, limit);
        if (policy_.oversubscribe == false) offer.limit = offer.free;
      }
      offers.push_back(offer);
    };
    for (const HostEntry& entry : app.hosts) add(rooms_.named(entry.name), entry.slots);
    if (!app.hosts.empty()) return offers;
    for (Room& room : rooms_.all()) add(room, std::nullopt);
    return offers;
  }

  // A section without a count fills the slots; a spawned one, at least gets a rank.
  std::uint32_t count_for(const App& app, const std::vector<Offer>& offers) const {
    std::uint64_t slots = 0;
    std::uint64_t free = 0;
    for (const Offer& offer : offers) {
      slots += offer.slots;
      free += offer.room->fixed ? minus(offer.slots, offer.room->taken) : offer.free;
    }
    const std::uint64_t count = app.count ? *app.count : std::max<std::uint64_t>(free, 1);
    check_size(size_ + count);
    if (policy_.mapping.per_object > 0 && count > slots) {
      throw UsageError(fmt::format("{} ranks are more than the {} that {} per {} gives", count,
                                   slots, policy_.mapping.per_object,
                                   name_of(policy_.mapping.level)));
    }
    return static_cast<std::uint32_t>(count);
  }

  // In a busy pool, a job that one host can take whole is not spread over the gaps of several.
  void prefer_one_host(std::vector<Offer>& offers, std::uint32_t count) const {
    if (tenancy_ != Tenancy::shared || policy_.mapping.by == Mapping::By::node ||
        policy_.mapping.span || offers.empty() || !is_busy(*offers.front().room->host)) {
      return;
    }
    const auto whole = std::find_if(offers.begin(), offers.end(), [&](const Offer& offer) {
      return offer.slots > 0 && offer.free >= count;
    });
    if (whole != offers.end()) offers = {*whole};
  }

  bool map_section(const App& app) {
    std::vector<Offer> offers = offers_for(app);
    const std::uint32_t count = count_for(app, offers);
    const std::uint32_t end = size_ + count;
    // A number per host is kept exactly: a host that can't take it is not given fewer.
    for (Offer& offer : offers) {
      if (offer.room->fixed && offer.room->limit < std::min(offer.slots, count)) offer.slots = 0;
    }
    prefer_one_host(offers, count);
    const bool as_mapped = policy_.ranking.by == Ranking::By::mapping;
    const auto width = [&](const Offer& offer) {
      if (offer.slots == 0 || offer.room->fixed) return offer.slots;
      if (policy_.mapping.span) return offer.room->objects;
      return policy_.mapping.by == Mapping::By::node ? 1 : offer.slots;
    };
    const auto give = [&](const Offer& offer, std::uint32_t ranks) {
      if (as_mapped) append(*offer.room, ranks);
    };
    std::uint32_t left = deal(offers, count, width, [](auto& offer) { return offer.free; }, give);
    const auto limit = [&](const Offer& offer) {
      return policy_.mapping.per_object > 0 ? std::min(offer.slots, offer.limit) : offer.limit;
    };
    left = deal(offers, left, width, limit, give);
    if (left > 0) {
      shortage_ =
          fmt::format("{} ranks don't fit: there is room for {}, because {}", end, end - left,
                      offers.empty() ? "no host is left" : offers.back().room->describe_limit());
      return false;
    }
    if (!as_mapped) number_section(offers, count);
    plan_.app_sizes.push_back(count);
    return true;
  }

  // Deals the same ranks again, in the order that the ranking asks for.
  void number_section(std::vector<Offer>& offers, std::uint32_t count) {
    const Ranking& ranking = policy_.ranking;
    for (Offer& offer : offers) {
      offer.limit = std::exchange(offer.given, 0);
      offer.room->dealt -= offer.limit;
    }
    const auto width = [&](const Offer& offer) {
      if (ranking.by == Ranking::By::node) return 1U;
      return ranking.span && !ranking.fill ? offer.room->ranked_objects : offer.limit;
    };
    deal(
        offers, count, width, [](auto& offer) { return offer.limit; },
        [&](const Offer& offer, std::uint32_t ranks) { append(*offer.room, ranks); });
  }

  bool follow_pins(const App& app) {
    const std::vector<Pin>& pins = policy_.mapping.pins;
    const std::size_t end =
        app.count ? size_ + *app.count : std::max<std::size_t>(pins.size(), size_ + 1);
    if (end > pins.size()) {
      throw UsageError(fmt::format("{}: this is the last rank with a place; rank {} has none",
                                   pins.back().origin, pins.size()));
    }
    plan_.app_sizes.push_back(static_cast<std::uint32_t>(end - size_));
    while (size_ < end) {
      const Pin& pin = pins[size_];
      Room& room = rooms_.named(pin.host, pin.origin);
      if (room.taken >= room.limit) {
        shortage_ = fmt::format("{}: rank {} doesn't fit, because {}", pin.origin, size_,
                                room.describe_limit());
        return false;
      }
      room.pins.push_back(&pin);
      append(room, 1);
    }
    return true;
  }

  // The next ranks go to this host.
  void append(Room& room, std::uint32_t ranks) {
    if (room.taken == 0) {
      room.node = static_cast<Node>(nodes_.size());
      nodes_.push_back(&room);
    }
    room.taken += ranks;
    size_ += ranks;
    if (room.node != turn_.first_node) close_turn();
    turn_ = {room.node, 1, turn_.width + ranks};
  }

  void close_turn() {
    if (turn_.width == block_.width && turn_.first_node == block_.first_node + block_.nodes) {
      ++block_.nodes;
    } else {
      close_block();
      block_ = turn_;
    }
    turn_ = {};
  }

  void close_block() {
    if (block_.width == 0) return;
    Plan::Block* const last = plan_.blocks.empty() ? nullptr : &plan_.blocks.back();
    if (last != nullptr && std::tie(last->first_node, last->nodes, last->width) ==
                               std::tie(block_.first_node, block_.nodes, block_.width)) {
      ++last->rounds;
    } else {
      plan_.blocks.push_back(block_);
    }
  }

  std::uint32_t seating_for(const Room& room) {
    const Host& host = *room.host;
    const bool idle = !is_busy(host);
    Likeness key{host.topology.get(), room.taken, room.sharing, {}};
    for (const Pin* pin : room.pins) key.pinned_cores.emplace_back(pin->cores);
    if (const auto known = alike_.find(key); idle && known != alike_.end()) return known->second;
    Seating seating = seat_ranks(policy_, {host, room.taken, room.pins, room.sharing});
    const auto [entry, is_new] =
        numbers_.try_emplace(seating, static_cast<std::uint32_t>(plan_.seatings.size()));
    if (is_new) plan_.seatings.push_back(std::move(seating));
    if (idle) alike_.emplace(std::move(key), entry->second);
    return entry->second;
  }

  const Policy& policy_;
  Tenancy tenancy_;
  Rooms rooms_;
  Plan plan_;
  std::uint32_t size_ = 0;
  std::vector<const Room*> nodes_;
  Plan::Block turn_;   // The latest ranks, all on one node.
  Plan::Block block_;  // Those before them, not yet in the plan.
  std::map<Likeness, std::uint32_t> alike_;
  std::map<Seating, std::uint32_t> numbers_;
  std::string shortage_;
};

}  // namespace

std::uint32_t slots_of(const Host& host) {
  if (host.entry.slots || !host.topology) return host.entry.slots.value_or(0);
  return Rooms({}, {&host, 1}, Tenancy::sole, true).universe();
}

Detail detail_needed(const std::vector<App>& apps, const Policy& policy, std::size_t cpu_count) {
  if (policy.gpus_per_rank > 0) return Detail::devices;
  const bool plain = policy.mapping.level == Level::node && policy.mapping.pins.empty() &&
                     policy.ranking.by != Ranking::By::object && policy.cpu_set.empty() &&
                     policy.cpus_per_rank == 0 && !policy.slots_from &&
                     policy.memory.mode == MemoryBinding::Mode::inherit;
  if (plain && policy.binding.to == Binding::To::none) return Detail::count;
  if (!plain || policy.binding.to != Binding::To::automatic) return Detail::cpus;
  std::uint64_t ranks = 0;
  bool counted = true;
  for (const App& app : apps) {
    ranks += app.count.value_or(0);
    counted = counted && app.count;
  }
  // The layout matters only if there is more than one way to share the CPUs out.
  const bool one_way = cpu_count <= 2 || ranks > cpu_count || (counted && ranks == 1);
  return one_way ? Detail::count : Detail::cpus;
}

Plan place(const std::vector<App>& apps, const Policy& policy, std::span<const Host> hosts) {
  Mapper mapper(policy, hosts, Tenancy::sole);
  if (!mapper.map(apps)) throw UsageError(mapper.shortage());
  return mapper.finish();
}

std::optional<Plan> fit(const std::vector<App>& apps, const Policy& policy,
                        std::span<const Host> hosts) {
  const bool counted =
      std::all_of(apps.begin(), apps.end(), [](const App& app) { return app.count; });
  // A job without a count fills the whole pool, so it waits for all of it.
  const bool idle = std::none_of(hosts.begin(), hosts.end(), is_busy);
  if (counted || idle) {
    Mapper mapper(policy, hosts, Tenancy::shared);
    if (mapper.map(apps)) return mapper.finish();
  }
  const bool overfull = policy.oversubscribe == true;
  if (overfull && idle) return place(apps, policy, hosts);
  Mapper alone(policy, hosts, overfull ? Tenancy::sole : Tenancy::shared, true);
  if (!alone.map(apps)) throw UsageError(alone.shortage());
  return std::nullopt;
}

}  // namespace muster::plan
