#include "plan/host_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "plan/host_list.hpp"
#include "plan/words.hpp"

namespace muster::plan {
namespace {

// Names go on a remote shell's command line, so one that looks like anything else is refused.
void check_name(std::string_view name, std::string_view kind, std::string_view punctuation) {
  constexpr std::size_t longest = 255;
  const auto fits = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != std::string_view::npos;
  };
  if (name.empty() || name.size() > longest || name.front() == '-' ||
      !std::all_of(name.begin(), name.end(), fits)) {
    throw UsageError(fmt::format("'{:.80}' is not a {} name", name, kind));
  }
}

std::optional<std::size_t> relative_host(std::string_view name) {
  return name.starts_with("+n") ? parse_number<std::size_t>(name.substr(2)) : std::nullopt;
}

void check_host(std::string_view name) {
  if (!relative_host(name)) check_name(name, "host", ".-_:%");
}

std::string user_named(std::string_view name) {
  check_name(name, "user", ".-_@");
  return std::string(name);
}

// "*" leaves it to the host.
std::optional<std::uint32_t> read_slots(std::string_view text) {
  if (text == "*" || text == "auto") return std::nullopt;
  return parse_count(text, 0);
}

// Appends the hosts of "[user@]pattern[:slots]". They start as copies of `entry`.
void add_hosts(std::string_view item, HostEntry entry, HostEntries& entries) {
  if (const auto at = item.rfind('@'); at != std::string_view::npos) {
    entry.user = user_named(item.substr(0, at));
    item.remove_prefix(at + 1);
  }
  // An IPv6 address has colons of its own, and needs brackets to be given slots.
  const auto colon = item.rfind(':');
  const bool bracketed = item.starts_with('[') && item.find(':') < item.find(']');
  if (colon != std::string_view::npos &&
      (bracketed ? item[colon - 1] == ']' : colon == item.find(':'))) {
    entry.slots = read_slots(item.substr(colon + 1));
    item = item.substr(0, colon);
  }
  if (bracketed && item.ends_with(']')) item = item.substr(1, item.size() - 2);
  if (item.empty()) check_host(item);
  if (entry.slots > entry.max_slots.value_or(limits::ranks)) {
    throw UsageError(fmt::format("host {:.80} has more slots than max_slots", item));
  }
  std::vector<std::string> names = expand_hosts(item);
  if (entries.empty()) entries.reserve(names.size());
  for (std::string& name : names) {
    check_host(name);
    if (entries.size() == most_host_entries) {
      throw UsageError(fmt::format("this is past the limit of {} entries", most_host_entries));
    }
    entries.push_back(entry);
    entries.back().name = std::move(name);
  }
}

// The words before any comment. Blanks next to an equals sign or a comma don't part words.
std::vector<std::string> host_words(std::string_view line) {
  const auto is_glue = [](char c) { return c == '=' || c == ','; };
  std::vector<std::string> words;
  bool between = true;
  for (const char c : line.substr(0, std::min(line.find('#'), line.find("//")))) {
    if (c == ' ' || c == '\t') {
      between = true;
      continue;
    }
    const bool glued = !words.empty() && (is_glue(c) || is_glue(words.back().back()));
    if (between && !glued) words.emplace_back();
    between = false;
    words.back() += c;
  }
  return words;
}

HostEntry read_host_fields(const std::vector<std::string>& words,
                           std::optional<std::uint32_t> bare_slots) {
  HostEntry entry;
  bool counted = false;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const auto [written, value] = cut(words[at], '=');
    const std::string key = lower_case(written);
    const bool plain_count = at == 1 && parse_number<std::uint32_t>(words[at]);
    if (plain_count || key == "slots" || key == "cpu" || key == "count") {
      entry.slots = read_slots(plain_count ? written : value);
      counted = true;
    } else if (key == "max_slots" || key == "max-slots" || key == "slots_max" ||
               key == "slots-max") {
      entry.max_slots = parse_count(value, 0);
    } else if (key == "user" || key == "username" || key == "user_name" || key == "user-name") {
      entry.user = user_named(value);
    } else {
      throw UsageError(
          fmt::format("'{:.80}' is not one of slots=N, max_slots=N, user=NAME", words[at]));
    }
  }
  if (!counted) entry.slots = entry.max_slots ? entry.max_slots : bare_slots;
  return entry;
}

std::uint32_t add_slots(std::uint32_t some, std::uint32_t more) {
  return std::min(some + more, limits::ranks);
}

}  // namespace

HostEntries read_host_list(std::string_view list, std::optional<std::uint32_t> bare_slots) {
  HostEntries entries;
  for (const std::string_view item : split_hosts(list)) {
    add_hosts(item, {.slots = bare_slots}, entries);
  }
  if (entries.empty()) throw UsageError("the list of hosts is empty");
  return entries;
}

HostEntries read_hostfile(std::string_view text, std::string_view name,
                          std::optional<std::uint32_t> bare_slots) {
  HostEntries entries;
  HostEntries excluded;
  for_each_line(text, name, [&](std::string_view line, std::size_t /*number*/) {
    const bool excludes = line.starts_with('^');
    const std::vector<std::string> words = host_words(line.substr(excludes ? 1 : 0));
    if (words.empty()) return;
    const HostEntry fields = read_host_fields(words, bare_slots);
    for (const std::string_view item : split_hosts(words.front())) {
      add_hosts(item, fields, excludes ? excluded : entries);
    }
  });
  std::ranges::sort(excluded, {}, &HostEntry::name);
  std::erase_if(entries, [&](const HostEntry& entry) {
    return std::ranges::binary_search(excluded, entry.name, {}, &HostEntry::name);
  });
  return entries;
}

std::vector<Pin> read_rankfile(std::string_view text, std::string_view name) {
  std::deque<Pin> lines;
  std::vector<std::pair<std::uint32_t, std::size_t>> order;  // Each line's rank, and the line.
  for_each_line(text, name, [&](std::string_view line, std::size_t number) {
    const std::vector<std::string> words = host_words(line);
    if (words.empty()) return;
    const auto [key, cores] = cut(words.size() == 3 ? std::string_view(words[2]) : "slot", '=');
    if (words.size() < 2 || words.size() > 3 || words[0] != "rank" ||
        (key != "slot" && key != "slots")) {
      throw UsageError("a line has the form 'rank 0=host slot=0-3'");
    }
    const auto [rank, host] = cut(words[1], '=');
    check_host(host);
    order.emplace_back(parse_count(rank, 0, limits::ranks - 1), lines.size());
    lines.push_back({std::string(host), std::string(cores), fmt::format("{}:{}", name, number)});
  });
  std::ranges::sort(order);
  std::vector<Pin> pins;
  pins.reserve(lines.size());
  for (const auto& [rank, line] : order) {
    Pin& pin = lines[line];
    if (rank < pins.size()) {
      throw UsageError(fmt::format("{}: rank {} has a place already, at {}", pin.origin, rank,
                                   pins.back().origin));
    }
    if (rank > pins.size()) {
      throw UsageError(fmt::format("{}: rank {} has a place, but rank {} has none", pin.origin,
                                   rank, pins.size()));
    }
    pins.push_back(std::move(pin));
  }
  if (pins.empty()) throw UsageError(fmt::format("{}: the file places no rank", name));
  return pins;
}

std::vector<Pin> pins_in_sequence(const HostEntries& entries, std::string_view origin) {
  std::vector<Pin> pins;
  pins.reserve(entries.size());
  for (const HostEntry& entry : entries) pins.push_back({entry.name, "", std::string(origin)});
  return pins;
}

HostEntries merge_hosts(HostEntries entries) {
  // In place: the names that are keys have reached their last position.
  std::unordered_map<std::string_view, std::size_t> places(entries.size());
  for (HostEntry& entry : entries) {
    const auto known = places.find(entry.name);
    if (known == places.end()) {
      if (places.size() == limits::hosts) {
        throw UsageError(fmt::format("this is past the limit of {} hosts", limits::hosts));
      }
      HostEntry& kept = entries[places.size()];
      if (&kept != &entry) kept = std::move(entry);
      places.emplace(kept.name, places.size());
      continue;
    }
    HostEntry& first = entries[known->second];
    first.slots = add_slots(first.slots.value_or(1), entry.slots.value_or(1));
    if (first.max_slots && entry.max_slots) {
      first.max_slots = add_slots(*first.max_slots, *entry.max_slots);
    } else if (first.max_slots || entry.max_slots) {
      first.max_slots = std::max({first.max_slots, entry.max_slots, first.slots});
    }
    if (first.user.empty()) first.user = entry.user;
  }
  entries.resize(places.size());
  return entries;
}

HostEntries narrow_hosts(HostEntries wanted, const HostEntries& available,
                         std::string_view source) {
  std::unordered_map<std::string_view, const HostEntry*> by_name;
  for (const HostEntry& entry : available) by_name.emplace(entry.name, &entry);
  for (const HostEntry& entry : available) by_name.emplace(short_host_name(entry.name), &entry);
  const auto find = [&](std::string_view name) -> const HostEntry& {
    if (const auto index = relative_host(name); index && *index < available.size()) {
      return available[*index];
    }
    for (const std::string_view key : {name, short_host_name(name)}) {
      if (const auto found = by_name.find(key); found != by_name.end()) return *found->second;
    }
    throw UsageError(fmt::format("host {} is not in {}", name, source));
  };
  for (HostEntry& entry : wanted) entry.name = find(entry.name).name;
  wanted = merge_hosts(std::move(wanted));
  for (HostEntry& entry : wanted) {
    const HostEntry& outer = find(entry.name);
    if (entry.user.empty()) entry.user = outer.user;
    if (!entry.slots) entry.slots = outer.slots;
    if (outer.max_slots) {
      entry.max_slots = std::min(entry.max_slots.value_or(limits::ranks), *outer.max_slots);
    }
  }
  return wanted;
}

}  // namespace muster::plan
