#include "plan/rooms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "plan/host_list.hpp"

namespace muster::plan {
namespace {

// What is the same for all hosts of one topology.
struct Shape {
  std::vector<IdSet> units;  // Cores, or hardware threads.
  std::uint32_t slots = 0;   // For a host whose entry doesn't say.
  std::uint32_t objects = 0;
  std::uint32_t ranked_objects = 0;

  Shape(const Host& host, const Policy& policy) {
    const Topology usable = usable_part(host, policy);
    const auto size = [](auto count) { return static_cast<std::uint32_t>(count); };
    units = usable.parts(policy.unit());
    slots = size(usable.count(policy.slots_from.value_or(policy.unit())));
    if (usable.quota > 0) slots = std::min(slots, usable.quota);
    objects = size(grouped_parts(usable, policy.mapping.level, policy.mapping.width).size());
    ranked_objects = size(usable.count(policy.ranking.level.value_or(policy.mapping.level)));
  }
};

void restrict(Room& room, std::size_t limit, const char* reason) {
  if (limit >= room.limit) return;
  room.limit = static_cast<std::uint32_t>(limit);
  room.limited_by = reason;
}

// The limits that hold for any job.
void apply_stated_limits(Room& room, const Shape& shape, const Policy& policy, const Host& use) {
  const Host& host = *room.host;
  room.limit = limits::ranks_per_host;
  room.limited_by = "the most that Muster runs on a host";
  if (host.entry.max_slots) {
    restrict(room, minus(*host.entry.max_slots, use.busy_slots), "its max_slots or allocation");
  }
  if (policy.gpus_per_rank > 0) {
    const IdSet all = IdSet::span(0, static_cast<IdSet::Id>(host.topology->gpus.size()));
    restrict(room, (all - use.busy_gpus).size() / policy.gpus_per_rank,
             "its visible GPUs, with --gpus-per-proc");
  }
  if (policy.cpus_per_rank > 0 && policy.binding.to != Binding::To::none &&
      !policy.binding.overload.value_or(policy.oversubscribe == true)) {
    restrict(room, shape.units.size() / policy.cpus_per_rank, "its cores, with PE");
  }
  if (policy.oversubscribe == false) restrict(room, room.free, "its slots, with --nooversubscribe");
  if (policy.no_local && host.id == 0) restrict(room, 0, "--nolocal");
  if (host.entry.slots == 0U) restrict(room, 0, "slots=0");
}

// In a pool, only free slots and cores count.
void apply_pool_limits(Room& room, const Shape& shape, const Policy& policy, const Host& use) {
  restrict(room, room.free, "its slots in the pool");
  const bool loose = room.host->entry.slots > shape.units.size();
  room.sharing = loose ? Sharing::by_slots : Sharing::by_cores;
  if (loose || room.limit == 0) return;
  const auto idle = std::count_if(shape.units.begin(), shape.units.end(), [&](const IdSet& unit) {
    return !unit.intersects(use.busy_cpus);
  });
  const bool wide = policy.binding.to == Binding::To::object && policy.binding.level <= Level::core;
  const std::uint32_t each = std::max({policy.cpus_per_rank, wide ? policy.binding.width : 1});
  restrict(room, static_cast<std::size_t>(idle) / each, "its cores in the pool");
  // These name their own cores, which only an idle host is sure to have free.
  const bool particular = !policy.mapping.pins.empty() || policy.binding.to > Binding::To::object ||
                          (policy.mapping.per_object > 0 && policy.mapping.level != Level::node);
  if (particular && is_busy(use)) restrict(room, 0, "other jobs");
}

// `use` is what other jobs hold of the host.
Room measure(const Host& host, const Host& use, const Shape& shape, const Policy& policy,
             Tenancy tenancy) {
  Room room{.host = &host, .objects = shape.objects, .ranked_objects = shape.ranked_objects};
  const std::uint32_t slots = host.entry.slots.value_or(shape.slots);
  const std::uint32_t each = host.entry.slots ? 1 : std::max(policy.cpus_per_rank, 1U);
  room.slots = std::max(slots / each, std::min(slots, 1U));
  room.free = std::min(room.slots, minus(slots, use.busy_slots) / each);
  apply_stated_limits(room, shape, policy, use);
  if (tenancy == Tenancy::shared) apply_pool_limits(room, shape, policy, use);

  const Mapping& mapping = policy.mapping;
  const std::uint64_t fixed =
      mapping.per_object > 0 ? std::uint64_t{mapping.per_object} * shape.objects : mapping.per_turn;
  if (fixed == 0) return room;
  room.fixed = true;
  const bool excluded = host.entry.slots == 0U || (policy.no_local && host.id == 0);
  room.slots =
      excluded ? 0 : static_cast<std::uint32_t>(std::min<std::uint64_t>(fixed, limits::ranks));
  room.free = room.slots;
  return room;
}

}  // namespace

std::string Room::describe_limit() const {
  return fmt::format("host {} is held to {} by {}", host->entry.name, limit, limited_by);
}

Rooms::Rooms(const Policy& policy, std::span<const Host> hosts, Tenancy tenancy, bool as_if_idle) {
  const Host idle;
  std::map<const Topology*, Shape> shapes;
  std::uint64_t universe = 0;
  rooms_.reserve(hosts.size());
  for (const Host& host : hosts) {
    const Shape& shape = shapes.try_emplace(host.topology.get(), host, policy).first->second;
    rooms_.push_back(measure(host, as_if_idle ? idle : host, shape, policy, tenancy));
    universe += host.entry.slots.value_or(shape.slots);
  }
  universe_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(universe, limits::ranks));
}

Room& Rooms::named(std::string_view name, std::string_view origin) {
  if (by_name_.empty()) {
    for (Room& room : rooms_) by_name_.emplace(room.host->entry.name, &room);
    for (Room& room : rooms_) {
      by_name_.emplace(short_host_name(room.host->entry.name), &room);
      if (room.host->id == 0) by_name_.insert({{"localhost", &room}, {"127.0.0.1", &room}});
    }
  }
  for (const std::string_view key : {name, short_host_name(name)}) {
    if (const auto found = by_name_.find(key); found != by_name_.end()) return *found->second;
  }
  const auto index =
      name.starts_with("+n") ? parse_number<std::size_t>(name.substr(2)) : std::nullopt;
  if (index && *index < rooms_.size()) return rooms_[*index];
  throw UsageError(fmt::format("{}{}host {} is not among the hosts to run on", origin,
                               origin.empty() ? "" : ": ", name));
}

}  // namespace muster::plan
