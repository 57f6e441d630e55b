#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "pmi/mapping.hpp"
#include "pmi/server.hpp"

namespace muster::pmi {
namespace {

// Keys of the store that no rank can put, since they are longer than any of theirs.
std::string inner_key(std::string_view kind, std::string_view key) {
  return fmt::format("{:{}}{}", kind, longest_key + 1, key);
}

const std::string& bounded(const Message& request, std::string_view field, std::size_t limit) {
  const std::string& text = request.text(field);
  if (text.size() > limit) {
    throw Error(fmt::format("a {} of {} bytes, where the limit is {}", field, text.size(), limit));
  }
  if (text.find('\0') != std::string::npos) throw Error(fmt::format("a zero byte in a {}", field));
  return text;
}

void give(const Connection::Call& call, const std::optional<std::string>& value) {
  if (value && !can_carry(call.version(), *value)) return call.refuse("value cannot be sent");
  if (call.version() == Version::one) {
    return value ? call.reply({{"value", *value}}) : call.refuse("key not found");
  }
  value ? call.reply({{"found", "TRUE"}, {"value", *value}}) : call.reply({{"found", "FALSE"}});
}

// Older clients read no ranges, so these are used only when a plain list would be too long.
std::string rank_list(const IdSet& ranks) {
  std::string list;
  for (const Rank rank : ranks) {
    list += (list.empty() ? "" : ",") + std::to_string(rank);
    if (list.size() >= longest_value) return ranks.text();
  }
  return list;
}

}  // namespace

std::optional<std::string> Server::value_of(const std::string& key) {
  if (const std::string* const value = store_.find(key)) return *value;
  if (key == "PMI_process_mapping") return process_mapping(launch_.plan);
  if (key == "universeSize") return universe();
  if (key == "PMI_dead_processes" && !barriers_.failed().empty()) {
    return rank_list(barriers_.failed());
  }
  if (key == "PMI_mpi_memory_alloc_kinds" && !launch_.spec.memory_kinds.empty()) {
    return launch_.spec.memory_kinds;
  }
  try {
    if (key == "PMI_hwloc_xmlfile" && launch_.spec.tune) return surroundings_.topology_file();
    if (key == "MUSTER_job_directory") return to_hex(surroundings_.job_directory());
  } catch (const Error&) {
    // With no room for files, the rank does without.
  }
  return std::nullopt;
}

void Server::put(Rank /*rank*/, const Call& call) {
  const Message& request = call.request();
  const std::string& key = bounded(request, "key", longest_key);
  const std::string& value = bounded(request, "value", longest_value);
  // Of "value=a b=c", only "a" would be left.
  if (call.version() == Version::one &&
      (request.fields.size() > 3 || !can_carry(Version::one, value))) {
    return call.refuse("value is empty or has spaces");
  }
  store_.put(key, value);
  notice_put(value);
  call.reply();
}

void Server::get(Rank /*rank*/, const Call& call) {
  const Message& request = call.request();
  const std::string& key = bounded(request, "key", longest_key);
  const std::string* const job = request.find(call.version() == Version::one ? "kvsname" : "jobid");
  const bool foreign = job != nullptr && !job->empty() && *job != job_name(launch_.job);
  notice_get(key);
  give(call, foreign ? std::nullopt : value_of(key));
}

void Server::put_on_node(Rank /*rank*/, const Call& call) {
  const std::string key = inner_key("node", bounded(call.request(), "key", longest_key));
  const std::string& value = bounded(call.request(), "value", longest_value);
  store_.keep(key, value);
  call.reply();
  while (const auto waiting = awaiting_node_keys_.extract(key)) give(waiting.mapped(), value);
}

void Server::get_on_node(Rank /*rank*/, const Call& call) {
  const std::string key = inner_key("node", bounded(call.request(), "key", longest_key));
  const std::string* const wait = call.request().find("wait");
  if (const std::string* const value = store_.find(key)) return give(call, *value);
  if (wait == nullptr || *wait != "TRUE") return give(call, std::nullopt);
  awaiting_node_keys_.emplace(key, call);
  refuse_hopeless_waits();
}

// Once every rank that is left here waits for a node attribute, none will ever put one.
void Server::refuse_hopeless_waits() {
  const auto blocked = std::ranges::count_if(awaiting_node_keys_, [](const auto& entry) {
    return entry.second.request().find("thrid") == nullptr;
  });
  if (static_cast<std::size_t>(blocked) + ended_ < ranks_.size()) return;
  for (const auto& [key, call] : std::exchange(awaiting_node_keys_, {})) {
    call.refuse("no rank is left to put it");
  }
}

// "WORLD:tag", "NODE:tag" or "0,2,5:tag"; nothing means the world.
Barriers::Group Server::group_of(Rank rank, const std::string* text) const {
  const IdSet world = IdSet::span(0, launch_.plan.size());
  if (text == nullptr) return {world, "0"};
  const auto colon = text->find(':');
  const std::string_view members = std::string_view(*text).substr(0, colon);
  const std::string tag = colon == std::string::npos ? "0" : text->substr(colon + 1);
  const auto ranks = members == "WORLD"  ? world
                     : members == "NODE" ? local_
                                         : IdSet::parse(members).value_or(IdSet());
  if (!parse_number<std::int64_t>(tag) || !ranks.contains(rank) || !world.contains(ranks)) {
    throw Error("a barrier over a group that it cannot enter: " + excerpt(*text));
  }
  return {ranks, tag};
}

void Server::barrier(Rank rank, const Call& call) {
  const std::string* const text = call.request().find("group");
  const Barriers::Group group = group_of(rank, text);
  // The tag is how a threaded client tells its barriers apart.
  if (text != nullptr) call.step_aside();
  barriers_.enter(rank, group, [call, tag = group.tag] {
    call.version() == Version::one ? call.reply({{"tag", tag}}) : call.reply();
  });
}

// Each rank learns its place in a ring, and what its two neighbours have to say to it.
void Server::ring(Rank rank, const Call& call) {
  const auto key = [](std::string_view side, Rank of) {
    return inner_key(side, std::to_string(of));
  };
  for (const char* const side : {"ring-left", "ring-right"}) {
    store_.put(key(side, rank), bounded(call.request(), side, longest_value));
  }
  const Rank size = launch_.plan.size();
  barriers_.enter(rank, {IdSet::span(0, size), "ring"}, [=, this] {
    const std::string* const left = store_.find(key("ring-right", (rank + size - 1) % size));
    const std::string* const right = store_.find(key("ring-left", (rank + 1) % size));
    if (left == nullptr || right == nullptr) return call.refuse("a neighbour has failed");
    call.reply(
        {{"ring-count", std::to_string(rank)}, {"ring-left", *left}, {"ring-right", *right}});
  });
}

}  // namespace muster::pmi
