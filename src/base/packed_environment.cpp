#include "base/packed_environment.hpp"

#include "base/text.hpp"

namespace muster {

PackedEnvironment::PackedEnvironment(const Environment& environment) {
  for (const auto& [name, value] : environment) {
    entries_.append(1, '\0').append(name).append(1, '=').append(value);
  }
}

Environment PackedEnvironment::unpack() const {
  Environment environment;
  for (const std::string_view entry : split(entries_, '\0')) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace_hint(environment.end(), entry.substr(0, equals), entry.substr(equals + 1));
  }
  return environment;
}

std::optional<std::string> PackedEnvironment::find(std::string_view name) const {
  const std::string marker = std::string(1, '\0').append(name).append(1, '=');
  const std::size_t found = entries_.find(marker);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = found + marker.size();
  return entries_.substr(start, entries_.find('\0', start) - start);
}

}  // namespace muster
