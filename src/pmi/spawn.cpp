#include "pmi/spawn.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "plan/spawn_info.hpp"

namespace muster::pmi {
namespace {

// The two versions differ only in what they call things.
struct SpawnWords {
  std::string_view program, count, arguments, argument, infos, info_key, info_value, presets,
      preset_key, preset_value;
  std::int64_t first_argument;
};
constexpr SpawnWords spawn_words_one{
    "execname",  "nprocs",     "argcnt",      "arg",         "info_num", "info_key_",
    "info_val_", "preput_num", "preput_key_", "preput_val_", 1};
constexpr SpawnWords spawn_words_two{"subcmd",       "maxprocs", "argc",    "argv",
                                     "infokeycount", "infokey",  "infoval", "preputcount",
                                     "ppkey",        "ppval",    0};
constexpr std::size_t most_spawn_commands = 65536;

using Section = std::map<std::string_view, std::string_view>;

std::string required(const Section& section, std::string_view key) {
  const auto found = section.find(key);
  if (found == section.end()) throw Error(fmt::format("a spawn without {}", key));
  return std::string(found->second);
}

std::int64_t count_in(const Section& section, std::string_view key) {
  const auto count = parse_number<std::int64_t>(required(section, key));
  if (!count) throw Error(fmt::format("a spawn whose {} is no number", key));
  return *count;
}

std::vector<std::string> numbered(const Section& section, std::string_view count_key,
                                  std::string_view stem, std::int64_t first = 0) {
  std::vector<std::string> values;
  const std::int64_t count = section.contains(count_key) ? count_in(section, count_key) : 0;
  values.reserve(std::min<std::size_t>(count, section.size()));
  for (std::int64_t index = 0; index < count; ++index) {
    values.push_back(required(section, fmt::format("{}{}", stem, first + index)));
  }
  return values;
}

std::vector<Message::Field> pairs(const Section& section, std::string_view count_key,
                                  std::string_view key_stem, std::string_view value_stem) {
  const auto keys = numbered(section, count_key, key_stem);
  const auto values = numbered(section, count_key, value_stem);
  std::vector<Message::Field> fields;
  fields.reserve(keys.size());
  for (std::size_t index = 0; index < keys.size(); ++index) {
    fields.emplace_back(keys[index], values[index]);
  }
  return fields;
}

}  // namespace

bool SpawnOrder::read(Version version, const Message& message) {
  const SpawnWords& words = version == Version::one ? spawn_words_one : spawn_words_two;
  std::vector<Section> sections(1);
  for (const auto& [key, value] : message.fields) {
    if (key == words.program && sections.back().contains(key)) sections.emplace_back();
    sections.back().emplace(key, value);
  }
  for (auto& entry : pairs(sections[0], words.presets, words.preset_key, words.preset_value)) {
    preset.insert(std::move(entry));
  }
  for (const Section& section : sections) {
    auto argv = numbered(section, words.arguments, words.argument, words.first_argument);
    argv.insert(argv.begin(), required(section, words.program));
    commands.push_back({std::move(argv), count_in(section, words.count),
                        pairs(section, words.infos, words.info_key, words.info_value)});
  }
  if (commands.size() > most_spawn_commands) {
    throw Error(fmt::format("a spawn of more than {} programs", most_spawn_commands));
  }
  return version == Version::two || message.number("spawnssofar") >= message.number("totspawns");
}

wire::Spawn SpawnOrder::request(
    const wire::Launch& launch, Rank parent,
    const std::function<std::string(const std::string& path)>& read_file) const {
  // A rank's relative paths start from its own directory, not from the agent's.
  const auto read = [&](const std::string& path) {
    if (path.starts_with('/')) return read_file(path);
    return read_file(launch.spec.apps[launch.plan.app_of(parent)].directory + "/" + path);
  };
  wire::Spawn spawn{.parent = {launch.job, parent}, .preset = preset};
  for (const Command& command : commands) {
    if (command.count < 1 || command.count > limits::ranks) {
      throw Error(fmt::format("{} is no number of processes", command.count));
    }
    spawn.apps.push_back({.argv = command.argv, .count = command.count});
    plan::apply_spawn_info(command.info, read, spawn.apps.back(), spawn.policy, spawn.added_hosts);
  }
  return spawn;
}

}  // namespace muster::pmi
