#include "link/transport.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::link {
namespace {

static_assert(std::ranges::is_sorted(transport_table, std::greater(), &TransportInfo::priority));

void check_transport_name(const std::string& name) {
  std::vector<std::string> known;
  for (const TransportInfo& info : transport_table) {
    if (info.name == name) return;
    known.emplace_back(info.name);
  }
  throw UsageError("there is no transport '" + name + "'; there are " + join(known, ", "));
}

}  // namespace

Transports::Transports() : Transports({}, {}) {}

Transports::Transports(const std::vector<std::string>& include,
                       const std::vector<std::string>& exclude) {
  if (!include.empty() && !exclude.empty()) {
    throw UsageError("give the transports to include or those to exclude, not both");
  }
  const bool including = !include.empty();
  const auto& listed = including ? include : exclude;
  std::ranges::for_each(listed, check_transport_name);
  for (const TransportInfo& info : transport_table) {
    const bool is_listed = std::ranges::find(listed, info.name) != listed.end();
    if (is_listed == including) allowed_.push_back(info.transport);
  }
  if (allowed_.empty()) throw UsageError("every transport is excluded");
}

bool Transports::allows(Transport transport) const {
  return std::ranges::find(allowed_, transport) != allowed_.end();
}

}  // namespace muster::link
