#include "plan/spawn_info.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/host_files.hpp"
#include "plan/policy_text.hpp"

namespace muster::plan {
namespace {

// False if the key is about something else.
bool apply_policy_key(std::string_view key, const std::string& value, const FileReader& read,
                      Policy& policy) {
  Listing listing;
  if (key == "map_by" || key == "mapping" || key == "mapby") {
    read_map_by(value, policy, listing);
  } else if (key == "ppr" || key == "npernode") {
    read_map_by("ppr:" + value + (key == "ppr" ? "" : ":node"), policy, listing);
  } else if (key == "pernode") {
    if (parse_truth(value)) read_map_by("ppr:1:node", policy, listing);
  } else if (key == "rank_by" || key == "rankby") {
    read_rank_by(value, policy);
  } else if (key == "bind_to" || key == "bindto") {
    read_bind_to(value, policy);
  } else {
    return false;
  }
  if (listing.kind == Listing::Kind::rankfile) {
    policy.mapping.pins = read_rankfile(read(listing.file), listing.file);
  } else if (listing.kind == Listing::Kind::sequence) {
    if (listing.file.empty()) throw UsageError("seq needs a file here, as in seq:FILE=name");
    policy.mapping.pins =
        pins_in_sequence(read_hostfile(read(listing.file), listing.file, 1), listing.file);
  }
  return true;
}

void add_to(HostEntries& hosts, const HostEntries& more) {
  if (more.empty()) throw UsageError("it names no host");
  hosts.insert(hosts.end(), more.begin(), more.end());
  hosts = merge_hosts(std::move(hosts));
}

void apply_program_key(std::string_view key, const std::string& value, App& app) {
  if (key == "wdir") {
    app.directory = value;
  } else if (key == "path") {
    for (const std::string_view folder : split(value, ':')) {
      if (!folder.empty()) app.search_path.emplace_back(folder);
    }
  } else if (key == "env" || key == "ompi_param") {
    for (const std::string_view line : split(value, '\n')) {
      const auto [name, text] = cut(line, '=');
      if (!name.empty() && name != line) app.environment[std::string(name)] = text;
    }
  }
}

}  // namespace

void apply_spawn_info(const Info& info, const FileReader& read, App& app,
                      std::optional<Policy>& policy, std::vector<HostEntry>& added_hosts) {
  Policy stated = policy.value_or(Policy{});
  bool any_stated = policy.has_value();
  for (const auto& [written, value] : info) {
    std::string key = lower_case(written);
    std::replace(key.begin(), key.end(), '-', '_');
    try {
      if (key == "host" || key == "hosts" || key == "add_host") {
        add_to(key == "add_host" ? added_hosts : app.hosts, read_host_list(value, std::nullopt));
      } else if (key == "hostfile" || key == "machinefile" || key == "add_hostfile") {
        add_to(key == "add_hostfile" ? added_hosts : app.hosts,
               read_hostfile(read(value), value, std::nullopt));
      } else if (apply_policy_key(key, value, read, stated)) {
        any_stated = true;
      } else {
        apply_program_key(key, value, app);
      }
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("info key {}: {}", written, error.what()));
    }
  }
  if (!any_stated) return;
  complete(stated);
  policy = std::move(stated);
}

}  // namespace muster::plan
