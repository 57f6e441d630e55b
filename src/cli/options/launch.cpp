#include "cli/options/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/options/hosts.hpp"
#include "cli/options/parameters.hpp"
#include "cli/options/table.hpp"

namespace muster::cli {
namespace {

// Reads words into a draft.
class WordReader {
 public:
  WordReader(Draft& draft, bool for_pool) : draft_(draft), for_pool_(for_pool) {}

  void read(std::span<const std::string> words) {
    rest_ = words;
    while (!rest_.empty() && !draft_.launch.printout) {
      const std::string& word = take();
      std::vector<std::string>& argv = draft_.section().app.argv;
      if (word == draft_.separator && !for_pool_) {
        end_section();
      } else if (argv.empty() && !past_options_ && word == "--") {
        past_options_ = true;
      } else if (argv.empty() && !past_options_ && word.size() > 1 && word.front() == '-') {
        read_option(word);
      } else if (for_pool_) {
        throw UsageError(
            fmt::format("'{:.80}' is not an option, and a pool takes no program", word));
      } else {
        argv.push_back(word);
      }
    }
  }

  void read_app_file() {
    const std::string path = draft_.app_file;
    if (!draft_.sections.front().app.argv.empty()) {
      throw UsageError(fmt::format("the programs are in {}, so the command line takes none", path));
    }
    for_each_line(draft_.read_file(path), path, [&](std::string_view line, std::size_t) {
      read(split_words(line));
      if (!draft_.section().app.argv.empty()) end_section();
    });
    if (draft_.sections.size() == 1) throw UsageError(path + ": the file names no program");
    const plan::App& last = draft_.section().app;
    if (last.count || !last.environment.empty() || !draft_.section().hosts.empty()) {
      throw UsageError(path + ": the last line has no program");
    }
    draft_.sections.pop_back();
  }

  // The last that was given of the options that only starting a pool can follow.
  [[nodiscard]] const std::string& pool_option() const { return pool_option_; }

 private:
  const std::string& take() {
    const std::string& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void end_section() {
    if (draft_.section().app.argv.empty()) {
      throw UsageError(fmt::format("there is no program before '{}'", draft_.separator));
    }
    draft_.sections.emplace_back();
    past_options_ = false;
  }

  void read_option(std::string_view word) {
    std::string_view written = word.substr(0, word.find('='));
    std::optional<std::string_view> attached;
    if (written != word) attached = word.substr(written.size() + 1);
    const std::string_view name = without_dashes(written);
    auto [topic, option] = find_option(name);
    // "-n4" and "-np4"
    if (const auto digit = word.find_first_of("0123456789");
        option == nullptr && (word.substr(0, digit) == "-n" || word.substr(0, digit) == "-np")) {
      return read_option(fmt::format("-n={}", word.substr(digit)));
    }
    if (option == nullptr) {
      const std::string_view nearest = nearest_option(name);
      throw UsageError(fmt::format("unknown option {:.80}; {}", written,
                                   nearest.empty() ? std::string("see muster --help")
                                                   : fmt::format("did you mean {}?", nearest)));
    }
    if (topic->fate == Topic::Fate::refused) {
      throw UsageError(fmt::format("{} is not supported. {}", written, option->help));
    }
    if (for_pool_ && topic->scope == Topic::Scope::job) {
      throw UsageError(fmt::format("{} is an option of a job, not of a pool", written));
    }
    if (topic->scope == Topic::Scope::pool) pool_option_ = written;
    const Values values = take_values(*option, written, attached);
    if (topic == &placement_topic) check_one_policy(*option, written, values.first);
    try {
      if (option->apply != nullptr) option->apply(draft_, values);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", written, error.what()));
    }
  }

  void check_one_policy(const Option& option, std::string_view written, std::string_view value) {
    auto& [section, stated] =
        placements_.try_emplace(&option, draft_.sections.size(), value).first->second;
    if (section != draft_.sections.size() && stated != value) {
      throw UsageError(
          fmt::format("{} holds for the whole job, so its sections can't differ in it; "
                      "a rankfile places each rank",
                      written));
    }
    stated = value;
  }

  Values take_values(const Option& option, std::string_view written,
                     std::optional<std::string_view> attached) {
    if (option.values.empty()) {
      if (attached) throw UsageError(fmt::format("{} takes no value", written));
      return {};
    }
    const auto next = [&]() -> std::string_view {
      if (!rest_.empty()) return take();
      if (option.values.starts_with('[')) return {};
      throw UsageError(fmt::format("{} needs {}", written, option.values));
    };
    const std::string_view first = attached ? *attached : next();
    const bool assignment = option.values == "NAME=VALUE";
    if (assignment && first.find('=') != std::string_view::npos) {
      const auto [name, value] = cut(first, '=');
      return {name, value};
    }
    return {first, assignment || option.values.find(' ') != std::string_view::npos ? next() : ""};
  }

  Draft& draft_;
  bool for_pool_;
  std::span<const std::string> rest_;
  bool past_options_ = false;
  std::string pool_option_;
  std::map<const Option*, std::pair<std::size_t, std::string>> placements_;  // Section and value.
};

void settle_policy(Draft& draft) {
  plan::Mapping& mapping = draft.policy.mapping;
  // A number per host replaces one per object, whose objects are still taken in turn.
  if (draft.ranks_per_host > 0 || mapping.per_turn > 0) mapping.per_object = 0;
  if (draft.ranks_per_host > 0) {
    const bool by_host = mapping.level == plan::Level::node;
    mapping.per_object = by_host ? draft.ranks_per_host : 0;
    mapping.per_turn = by_host ? 0 : draft.ranks_per_host;
    plan::Ranking::By& ranking = draft.policy.ranking.by;
    if (mapping.by == plan::Mapping::By::node && ranking == plan::Ranking::By::mapping) {
      ranking = plan::Ranking::By::node;
    }
  }
  plan::complete(draft.policy);
  if (draft.policy.gpus_per_rank > 0) draft.start.detail = plan::Detail::devices;
}

plan::App finish_section(const Draft& draft, Section& section) {
  plan::App& app = section.app;
  if (app.argv.empty()) {
    throw UsageError(draft.sections.size() == 1
                         ? "there is no program to run; see muster --help"
                         : fmt::format("there is no program after the last '{}'; to pass one as an "
                                       "argument, see --separator",
                                       draft.separator));
  }
  if (app.directory.empty()) app.directory = draft.surroundings.directory;
  app.environment.insert(draft.exported.begin(), draft.exported.end());
  const plan::Mapping& mapping = draft.policy.mapping;
  const bool implied = mapping.per_object > 0 || mapping.per_turn > 0 || !mapping.pins.empty();
  if (!app.count && draft.surroundings.in_batch && !implied) app.count = 1;

  app.hidden.insert(app.hidden.end(), draft.hidden.begin(), draft.hidden.end());
  const Inheritance& inheritance = section.inheritance ? *section.inheritance : draft.inheritance;
  if (inheritance.all) return std::move(app);
  for (const auto& [name, value] : draft.surroundings.environment) {
    if (inheritance.names.contains(name)) continue;
    app.hidden.push_back(name);
    // The program is still found where the caller would find it.
    if (name != "PATH" || app.environment.contains(name)) continue;
    for (const auto& folder : split_list(value, ':'))
      app.search_path.push_back(draft.absolute(folder));
  }
  return std::move(app);
}

void check_stdin_rank(const wire::JobSpec& job) {
  std::uint64_t size = 0;
  for (const plan::App& app : job.apps) size += app.count.value_or(limits::ranks);
  if (job.input.to == wire::InputSpec::To::rank && job.input.rank >= size) {
    throw UsageError(fmt::format("--stdin: a job of {} has no rank {}", size, job.input.rank));
  }
}

}  // namespace

Launch parse_launch(std::span<const std::string> arguments, const Surroundings& surroundings) {
  Draft draft(surroundings);
  Launch& launch = draft.launch;
  // A bad variable must not hide the help that explains it.
  const bool asks_help = !arguments.empty() && arguments.front().starts_with('-') &&
                         find_option(without_dashes(arguments.front())).topic == &help_topic;
  if (!asks_help) apply_standing_settings(draft);
  draft.on_command_line = true;
  WordReader reader(draft, false);
  reader.read(arguments);
  if (!launch.printout && !draft.app_file.empty()) reader.read_app_file();
  if (surroundings.in_batch && (launch.printout || launch.dry_run || launch.report ||
                                !launch.trace_file.empty() || launch.pool_name)) {
    throw UsageError(
        "a line of a batch can't have --help, --version, --dry-run, --report, --trace or --pool");
  }
  if (launch.printout) return std::move(launch);

  const bool pooled = surroundings.in_batch || launch.pool_name;
  if (pooled && !reader.pool_option().empty()) {
    throw UsageError(reader.pool_option() + " is an option of the pool; give it when that starts");
  }
  settle_hosts(draft, pooled ? HostUse::pooled_job : HostUse::launch);
  settle_policy(draft);
  for (Section& section : draft.sections) launch.job.apps.push_back(finish_section(draft, section));
  check_stdin_rank(launch.job);
  std::string& label = draft.output.label;
  if (draft.timestamps) label = "%t" + (label.empty() ? "<%s>:" : label);
  launch.job.environment = PackedEnvironment(surroundings.environment);
  return std::move(launch);
}

wire::PoolSpec parse_pool(std::span<const std::string> arguments,
                          const Surroundings& surroundings) {
  Draft draft(surroundings);
  apply_standing_settings(draft);
  draft.on_command_line = true;
  const Environment standing = draft.exported;
  WordReader(draft, true).read(arguments);
  for (const auto& [name, value] : draft.exported) {
    if (!standing.contains(name) && name.find("_MCA_") != std::string::npos) {
      throw UsageError(fmt::format("{} is a parameter of a job, not of a pool",
                                   name.substr(name.find("_MCA_") + 5)));
    }
  }
  draft.listing = {};
  settle_hosts(draft, HostUse::pool);
  draft.start.detail = plan::Detail::devices;  // Any job may ask for GPUs.
  return std::move(draft.launch.pool);
}

}  // namespace muster::cli
