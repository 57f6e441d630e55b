#include "cli/options/draft.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "os/files.hpp"

namespace muster::cli {

Environment Draft::variables_matching(std::string_view name) const {
  const bool wild = name.ends_with('*');
  if (wild) name.remove_suffix(1);
  const Environment& all = surroundings.environment;
  Environment found;
  for (auto entry = all.lower_bound(name);
       entry != all.end() && (wild ? entry->first.starts_with(name) : entry->first == name);
       ++entry) {
    found.insert(*entry);
  }
  return found;
}

std::string Draft::absolute(std::string_view path) const {
  if (path.empty()) throw UsageError("the name is empty");
  if (path.starts_with('/')) return std::string(path);
  if (path == ".") return surroundings.directory;
  if (path.starts_with("./")) path.remove_prefix(2);
  return fmt::format("{}/{}", surroundings.directory == "/" ? "" : surroundings.directory, path);
}

std::string Draft::read_file(const std::string& path) const {
  return os::read_file(absolute(path));
}

}  // namespace muster::cli
