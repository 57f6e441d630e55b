#include "cli/options/completions.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options/table.hpp"

namespace muster::cli {
namespace {

// Calls `visit` with each spelling that is worth offering.
void for_each_spelling(auto visit) {
  for (const Topic* topic : topics()) {
    if (topic->fate != Topic::Fate::works) continue;
    for (const Option& option : topic->options) {
      for (const std::string_view name : split(option.names, ' ')) visit(name, option);
    }
  }
}

// The words that an option's value may be, if they can be listed.
std::string choices_of(const Option& option) {
  const std::string objects = "hwthread core l1cache l2cache l3cache numa package";
  if (option.names.starts_with("--map-by")) return "slot node seq " + objects;
  if (option.names.starts_with("--rank-by")) return "slot node fill span " + objects;
  if (option.names.starts_with("--bind-to ")) return "none " + objects;
  std::vector<std::string> words;
  for (const std::string_view word : split(option.values, '|')) {
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos) {
      words.emplace_back(word);
    }
  }
  return join(words, " ");
}

// Whether to offer files for an option's value.
bool takes_path(const Option& option) {
  return option.values.starts_with("FILE") || option.values.starts_with("DIR");
}

std::string command_names() {
  std::string names;
  for (const Command& command : commands()) names.append(command.name).append(" ");
  return std::string(trim(names));
}

}  // namespace

std::string bash_completion() {
  std::string names;
  std::string cases;
  for_each_spelling([&](std::string_view name, const Option& option) {
    names.append(name).append(" ");
    if (option.values.empty()) return;
    const std::string offer = takes_path(option) ? "-f" : "-W '" + choices_of(option) + "'";
    cases += fmt::format("    {}) offer=({}) ;;\n", name, offer);
  });
  return fmt::format(R"(# bash completion for muster
_muster() {{
  local word=$2 offer=(-c -f)
  [[ $COMP_CWORD == 1 ]] && offer+=(-W '{}')
  [[ $word == -* ]] && offer=(-W '{}')
  case $3 in
{}  esac
  mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$word")
}}
complete -o filenames -F _muster muster
)",
                     command_names(), trim(names), cases);
}

std::string zsh_completion() {
  std::string out = "#compdef muster\n\n_arguments -S \\\n";
  for_each_spelling([&](std::string_view name, const Option& option) {
    std::string help(option.help.substr(0, option.help.find(". ")));
    for (const char special : {'[', ']', ':'})
      help = replace_all(help, special, std::string{'\\', special});
    out += fmt::format("  '*{}[{}]", name, replace_all(help, '\'', "'\\''"));
    const std::string choices = choices_of(option);
    for (const std::string& value : split_list(option.values, ' ')) {
      out += fmt::format(":{}:{}", replace_all(value, ':', "\\:"),
                         takes_path(option) ? "_files"
                         : choices.empty()  ? " "
                                            : "(" + choices + ")");
    }
    out += "' \\\n";
  });
  return out + fmt::format(
                   "  '1:program:_alternative \"commands:command:({})\" "
                   "\"programs:program:_command_names -e\"' \\\n  '*:argument:_files'\n",
                   command_names());
}

}  // namespace muster::cli
