#include "plan/policy_text.hpp"

#include <fmt/core.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/words.hpp"

namespace muster::plan {
namespace {

constexpr std::uint32_t most_cpus = 1U << 16;

// Open MPI takes any case, and abbreviations.
bool spells(std::string_view word, std::string_view keyword) {
  return word.size() >= std::min<std::size_t>(keyword.size(), 3) &&
         keyword.starts_with(lower_case(word));
}

std::optional<Level> find_level(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, Level>, 17> names{{
      {"hwthreads", Level::hwthread},
      {"cores", Level::core},
      {"l1cache", Level::l1cache},
      {"l1dcache", Level::l1cache},
      {"l1ucache", Level::l1cache},
      {"l2cache", Level::l2cache},
      {"l2dcache", Level::l2cache},
      {"l2ucache", Level::l2cache},
      {"l3cache", Level::l3cache},
      {"l3dcache", Level::l3cache},
      {"l3ucache", Level::l3cache},
      {"numas", Level::numa},
      {"sockets", Level::package},
      {"packages", Level::package},
      {"node", Level::node},
      {"board", Level::node},
      {"machine", Level::node},
  }};
  for (const auto& [name, level] : names) {
    if (spells(word, name)) return level;
  }
  return std::nullopt;
}

bool is_number(std::string_view word) { return parse_number<std::uint64_t>(word).has_value(); }

// Cuts at colons and commas, except that a list or a file name keeps its commas.
std::vector<std::string_view> policy_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (const std::string_view piece : split(trim(text), ':')) {
    const std::string key = lower_case(cut(piece, '=').first);
    if (key == "pe-list" || key == "file") {
      words.push_back(piece);
    } else {
      for (const std::string_view word : split(piece, ',')) words.push_back(word);
    }
  }
  return words;
}

[[noreturn]] void not_one_of(std::string_view word, std::string_view choices) {
  throw UsageError(fmt::format("'{:.80}' is not one of {}", word, choices));
}

void read_map_modifier(std::string_view word, Policy& policy, Listing& listing) {
  const auto [key, value] = cut(word, '=');
  if (spells(key, "pe")) {
    policy.cpus_per_rank = parse_count(value, 1, most_cpus);
  } else if (spells(key, "pe-list")) {
    read_cpu_list(value, policy);
  } else if (spells(key, "file") && listing.kind != Listing::Kind::none) {
    listing.file = value;
  } else if (is_number(word)) {
    policy.mapping.width = parse_count(word, 1, most_cpus);
  } else if (spells(word, "span")) {
    policy.mapping.span = true;
  } else if (spells(word, "oversubscribe") || spells(word, "nooversubscribe")) {
    policy.oversubscribe = spells(word, "oversubscribe");
  } else if (spells(word, "nolocal")) {
    policy.no_local = true;
  } else if (spells(word, "hwtcpus") || spells(word, "corecpus")) {
    policy.hwthreads = spells(word, "hwtcpus");
  } else if (spells(word, "ordered")) {
    policy.binding.to = Binding::To::core_list;
  } else if (!word.empty() && !spells(word, "noinherit")) {
    not_one_of(word,
               "PE=n, PE-LIST=, ORDERED, SPAN, OVERSUBSCRIBE, NOOVERSUBSCRIBE, NOLOCAL, HWTCPUS, "
               "CORECPUS, NOINHERIT, or FILE= after rankfile and seq");
  }
}

// Returns how many of the words it took.
std::size_t read_mapping(const std::vector<std::string_view>& words, Mapping& mapping,
                         Listing& listing) {
  const std::string_view first = words.front();
  mapping = {.per_turn = mapping.per_turn};
  listing = {};
  if (spells(first, "ppr")) {
    if (words.size() < 3) throw UsageError("ppr needs a number and an object, as in ppr:2:socket");
    mapping.by = Mapping::By::object;
    mapping.per_object = parse_count(words[1]);
    mapping.level = read_level(words[2]);
    return 3;
  }
  if (spells(first, "node")) {
    mapping.by = Mapping::By::node;
  } else if (spells(first, "rankfile")) {
    listing.kind = Listing::Kind::rankfile;
  } else if (spells(first, "sequential")) {
    listing.kind = Listing::Kind::sequence;
  } else if (const auto level = find_level(first)) {
    mapping.by = Mapping::By::object;
    mapping.level = *level;
  } else if (!spells(first, "slot") && !spells(first, "none")) {
    not_one_of(first,
               "slot, node, package, socket, numa, l3cache, l2cache, l1cache, core, hwthread, "
               "ppr:N:OBJECT, seq, rankfile");
  }
  return 1;
}

// Hydra's "0+2,1+4,3": the kernel's CPU numbers, by local rank.
std::vector<IdSet> read_user_binding(std::string_view text) {
  std::vector<IdSet> list;
  for (const std::string_view rank : split(text, ',')) {
    list.emplace_back();
    for (const std::string_view cpus : split(rank, '+')) list.back().insert(parse_ids(cpus));
  }
  return list;
}

void read_bind_modifier(std::string_view word, Binding& binding) {
  if (is_number(word)) {
    binding.width = parse_count(word, 1, most_cpus);
  } else if (spells(word, "overload-allowed") || spells(word, "no-overload")) {
    binding.overload = spells(word, "overload-allowed");
  } else if (!spells(word, "if-supported") && !spells(word, "ordered")) {
    not_one_of(word, "overload-allowed, no-overload, if-supported, ordered");
  }
}

}  // namespace

Level read_level(std::string_view text) {
  const auto level = find_level(text);
  if (!level) {
    not_one_of(text, "hwthread, core, l1cache, l2cache, l3cache, numa, package, socket, node");
  }
  return *level;
}

void read_map_by(std::string_view text, Policy& policy, Listing& listing) {
  const auto words = policy_words(text);
  if (words.size() == 1 && words.front().empty()) throw UsageError("the value is empty");
  const bool modifiers_only = words.front().empty() || words.front().find('=') != std::string::npos;
  const std::size_t taken = modifiers_only ? 0 : read_mapping(words, policy.mapping, listing);
  for (std::size_t at = taken; at < words.size(); ++at) {
    read_map_modifier(words[at], policy, listing);
  }
  if (listing.kind == Listing::Kind::rankfile && listing.file.empty()) {
    throw UsageError("rankfile needs a file, as in rankfile:FILE=name");
  }
}

void read_rank_by(std::string_view text, Policy& policy) {
  Ranking& ranking = policy.ranking = {.by = Ranking::By::object};
  const auto words = policy_words(text);
  for (const std::string_view& word : words) {
    const bool first = &word == words.data();
    if (spells(word, "fill")) {
      ranking.fill = true;
    } else if (spells(word, "span")) {
      ranking.span = true;
    } else if (first && (spells(word, "slot") || spells(word, "node"))) {
      ranking.by = spells(word, "slot") ? Ranking::By::slot : Ranking::By::node;
    } else if (first && find_level(word)) {
      ranking.level = find_level(word);
    } else {
      not_one_of(word, first ? "slot, node, fill, span, or an object such as core" : "fill, span");
    }
  }
}

void read_bind_to(std::string_view text, Policy& policy) {
  Binding& binding = policy.binding;
  const auto words = policy_words(text);
  const std::string_view first = words.front();
  if (spells(first, "user")) {
    binding = {.to = Binding::To::cpu_list, .list = read_user_binding(cut(text, ':').second)};
    return;
  }
  if (!first.empty() || words.size() == 1) {
    binding = {.list = binding.to == Binding::To::cpu_list ? std::vector<IdSet>{} : binding.list};
    const auto level = find_level(first);
    if (spells(first, "none")) {
      binding.to = Binding::To::none;
    } else if (spells(first, "rr")) {
      binding = {.to = Binding::To::cpu_list};
    } else if (spells(first, "cpu-list") || spells(first, "cpulist")) {
      binding.to = Binding::To::core_list;
    } else if (level) {
      binding.to = Binding::To::object;
      binding.level = *level;
    } else {
      not_one_of(first,
                 "none, hwthread, core, l1cache, l2cache, l3cache, numa, package, socket, "
                 "cpu-list, rr, user:LIST; --gpus-per-proc binds near GPUs");
    }
  }
  for (std::size_t at = 1; at < words.size(); ++at) read_bind_modifier(words[at], binding);
}

void read_memory_binding(std::string_view text, Policy& policy) {
  using Mode = MemoryBinding::Mode;
  constexpr std::array<std::pair<std::string_view, Mode>, 7> names{{
      {"none", Mode::inherit},
      {"firsttouch", Mode::local},
      {"local", Mode::local},
      {"local_only", Mode::bind},
      {"bind", Mode::bind},
      {"preferred", Mode::preferred},
      {"interleave", Mode::interleave},
  }};
  const auto [word, nodes] = cut(text, ':');
  for (const auto& [name, mode] : names) {
    if (lower_case(word) != name) continue;
    const bool takes_nodes = mode != Mode::inherit && mode != Mode::local;
    if (!takes_nodes && !nodes.empty()) throw UsageError(fmt::format("{} takes no nodes", name));
    policy.memory = {mode, nodes.empty() ? IdSet{} : parse_ids(nodes)};
    return;
  }
  not_one_of(word, "none, firsttouch, bind[:NODES], preferred[:NODES], interleave[:NODES]");
}

void read_cpu_list(std::string_view text, Policy& policy) {
  policy.cpu_set = parse_ids(text);
  if (policy.cpu_set.back() >= most_cpus) {
    throw UsageError(fmt::format("there is no core {}", policy.cpu_set.back()));
  }
  if (policy.binding.to == Binding::To::cpu_list) return;
  policy.binding.list.clear();
  for (const std::string_view item : split(text, ',')) {
    for (const auto core : parse_ids(item)) policy.binding.list.push_back({core});
  }
}

void complete(Policy& policy) {
  Binding& binding = policy.binding;
  if (binding.to == Binding::To::core_list && binding.list.empty()) {
    throw UsageError("binding to a list of cores needs --cpu-list");
  }
  if (binding.to != Binding::To::core_list && binding.to != Binding::To::cpu_list) {
    binding.list.clear();
  }
}

}  // namespace muster::plan
