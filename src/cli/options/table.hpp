#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/options/draft.hpp"

// The one table of launch options. The parser, --help, the man page, the options page and the
// completions all read it.
namespace muster::cli {

// What follows an option on the command line.
struct Values {
  std::string_view first;
  std::string_view second;

  [[nodiscard]] std::string text() const { return std::string(first); }
};

struct Option {
  std::string_view names;   // "-n -np". Any of them works with one dash or two.
  std::string_view values;  // A word for each. "NAME=VALUE" may be given as two; "[X]" is optional.
  std::string_view help;    // Or why it has nothing to do, or why it is refused.
  void (*apply)(Draft&, Values) = nullptr;  // Throws UsageError.
};

struct Topic {
  enum class Fate : std::uint8_t { works, accepted, refused };
  // Which command takes it: a launch, `pool start`, or either. A launch without --pool takes all.
  enum class Scope : std::uint8_t { job, pool, any };

  std::string_view title;
  std::span<const Option> options;
  Scope scope = Scope::job;
  bool common = true;  // Plain --help shows it.
  Fate fate = Fate::works;
};

std::span<const Topic* const> topics();

struct FoundOption {
  const Topic* topic = nullptr;
  const Option* option = nullptr;
};

std::string_view without_dashes(std::string_view name);

// The name is without its dashes. Null if there is no such option.
FoundOption find_option(std::string_view name);

// Applies an option that another stands for. Throws UsageError.
void apply_option(Draft& draft, std::string_view name, std::string_view value = {});

// The known spelling that is closest to a mistyped one; empty if none is close.
std::string_view nearest_option(std::string_view name);

extern const Topic program_topic, environment_topic, parameter_topic, host_topic, start_topic,
    names_topic, placement_topic, inspection_topic, output_topic, control_topic, help_topic,
    older_topic, accepted_topic, refused_topic;

}  // namespace muster::cli
