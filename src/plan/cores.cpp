#include "plan/cores.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::plan {
namespace {

IdSet cpus_of_numbers(const Topology& topology, Level level, std::string_view numbers) {
  if (numbers == "*") return topology.cpus;
  const auto parsed = IdSet::parse(numbers);
  if (!parsed) throw UsageError(fmt::format("'{}' is not a list of numbers such as 0-3", numbers));
  return cpus_of(topology, level, *parsed);
}

}  // namespace

IdSet cpus_of(const Topology& topology, Level level, const IdSet& numbers) {
  const std::vector<IdSet> objects = topology.parts(level);
  if (!numbers.empty() && numbers.back() >= objects.size()) {
    throw UsageError(fmt::format("there is no {} {}; the {} allowed are numbered from 0",
                                 name_of(level), numbers.back(), objects.size()));
  }
  IdSet cpus;
  for (const auto number : numbers) cpus.insert(objects[number]);
  return cpus;
}

IdSet cpus_of_slot(const Topology& topology, Level unit, std::string_view slot) {
  IdSet cpus;
  for (const std::string_view group : split(slot, ';')) {
    std::optional<Topology> within;  // The packages that were named last.
    for (std::string_view item : split(group, ',')) {
      if (const auto colon = item.find(':'); colon != std::string_view::npos) {
        within = topology.within(cpus_of_numbers(topology, Level::package, item.substr(0, colon)));
        item.remove_prefix(colon + 1);
      }
      cpus.insert(cpus_of_numbers(within ? *within : topology, unit, item));
    }
  }
  return cpus;
}

IdSet numbers_of(const std::vector<IdSet>& objects, const IdSet& cpus) {
  IdSet numbers;
  for (std::uint32_t number = 0; number < objects.size(); ++number) {
    if (objects[number].intersects(cpus)) numbers.insert(number);
  }
  return numbers;
}

}  // namespace muster::plan
