#include "tune/mca.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"

namespace muster::tune {
namespace {

using McaValues = std::map<std::string, std::string>;
constexpr std::string_view site_file = "/openmpi-mca-params.conf";

// The last of a name counts.
McaValues read_mca_file(const std::string& path) {
  McaValues values;
  const std::string text = os::is_regular_file(path) ? os::try_read_file(path).value_or("") : "";
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    const auto [name, value] = read_mca_line(line);
    if (!name.empty()) values[std::string(name)] = value;
  }
  return values;
}

// Every installation has the site's file, if only with comments.
std::vector<std::string> site_folders(const std::string& library, const Environment& environment) {
  if (const auto folder = lookup(environment, "OPAL_SYSCONFDIR")) return {*folder};
  std::vector<std::string> files =
      os::matching(os::folder_of(library), "/../etc" + std::string(site_file));
  const bool packaged = library.starts_with("/usr/lib") || library.starts_with("/lib");
  if (files.empty() && packaged) files = os::matching("/etc", "/openmpi*" + std::string(site_file));
  std::vector<std::string> folders;
  std::ranges::transform(files, std::back_inserter(folders), os::folder_of);
  // This moves the folder only if it was configured to lie under the prefix.
  if (const auto prefix = lookup(environment, "OPAL_PREFIX"); prefix && !folders.empty()) {
    folders.push_back(*prefix + "/etc");
  }
  return folders;
}

bool names_other_files(const McaValues::value_type& entry) {
  const std::string& name = entry.first;
  return name.starts_with("mca_") && name.find("_file") != std::string::npos;
}

}  // namespace

std::pair<std::string_view, std::string_view> read_mca_line(std::string_view line) {
  line = trim(cut(line, '#').first);
  const bool as_option = line.starts_with("-mca") || line.starts_with("--mca");
  if (as_option) line = trim(cut(line, 'a').second);
  const auto gap = line.find_first_of(as_option ? " \t" : "=");
  if (gap == std::string_view::npos) return {};
  return {trim(line.substr(0, gap)), trim(line.substr(gap + 1))};
}

std::vector<McaParameters> McaParameters::of(const std::string& library,
                                             const Environment& environment) {
  constexpr std::string_view prefix = "OMPI_MCA_";
  McaValues given;
  for (const auto& [name, value] : environment) {
    if (name.starts_with(prefix)) given[name.substr(prefix.size())] = value;
  }
  const auto home = lookup(environment, "HOME");
  if (environment.contains("OPAL_DESTDIR")) return {};
  if (home) given.merge(read_mca_file(*home + "/.openmpi/mca-params.conf"));

  std::vector<McaParameters> possible;
  for (const std::string& folder : site_folders(library, environment)) {
    McaParameters& parameters = possible.emplace_back();
    parameters.overrides_ = read_mca_file(folder + "/openmpi-mca-params-override.conf");
    parameters.values_ = parameters.overrides_;
    parameters.values_.insert(given.begin(), given.end());
    parameters.values_.merge(read_mca_file(folder + std::string(site_file)));
    if (std::ranges::any_of(parameters.values_, names_other_files)) return {};
  }
  return possible;
}

McaParameters::Choice McaParameters::choice(const std::string& framework) const {
  const auto found = values_.find(framework);
  if (found == values_.end() || found->second.empty()) return {};
  std::string_view list = found->second;
  Choice choice{.exclusive = list.starts_with('^')};
  list.remove_prefix(std::min(list.find_first_not_of('^'), list.size()));
  for (const std::string_view component : split(list, ',')) {
    if (!component.empty()) choice.components.emplace(component);
  }
  return choice;
}

std::optional<std::set<std::string>> McaParameters::excluding(
    const std::string& framework, const std::set<std::string>& components) const {
  Choice chosen = choice(framework);
  const bool by_long_name =
      values_.contains("opal_" + framework) || values_.contains("ompi_" + framework);
  if (!chosen.exclusive || by_long_name || overrides_.contains(framework)) return std::nullopt;
  chosen.components.insert(components.begin(), components.end());
  return chosen.components;
}

bool McaParameters::rules_out(const std::string& framework, const std::string& component) const {
  const Choice chosen = choice(framework);
  return chosen.exclusive == chosen.components.contains(component);
}

bool McaParameters::asks_for(const std::string& component) const {
  return std::ranges::any_of(values_, [&](const auto& entry) {
    if (entry.first.ends_with("_backing_directory")) return false;  // Muster sets those itself.
    const Choice chosen = choice(entry.first);
    return entry.first.find("_" + component + "_") != std::string::npos ||
           (!chosen.exclusive && chosen.components.contains(component));
  });
}

}  // namespace muster::tune
