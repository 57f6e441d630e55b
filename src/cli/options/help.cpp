#include "cli/options/help.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"
#include "cli/options/parameters.hpp"
#include "cli/options/table.hpp"

namespace muster::cli {
namespace {

struct CommandHelp {
  std::string_view name;
  std::string_view operands;
  std::string_view help;
};

constexpr std::array<CommandHelp, 10> command_help{{
    {"run", "[options] program...", "Launch a job. The word run may be left out."},
    {"pool", "start|status|stop", "Keep agents up between jobs."},
    {"batch", "FILE", "Run many jobs, one a line, packed onto the slots."},
    {"ps", "[JOB]", "List your running jobs, or one job's ranks."},
    {"attach", "JOB", "Follow a running job's output."},
    {"stacks", "JOB", "Show where the ranks are, grouped by stack."},
    {"signal", "JOB SIGNAL", "Signal every rank."},
    {"names", "serve|publish|lookup|unpublish|list", "Serve and use published names."},
    {"ping", "URI", "Reach a pool or a name server."},
    {"info", "", "Show the transports, the topology and the MPIs found."},
}};

constexpr std::string_view synopsis = "[options] program [args] [: [options] program [args]]...";
constexpr std::string_view dialects =
    "The options of Open MPI's mpirun and of MPICH's Hydra both work, with one dash or two, and "
    "with --option=value.";

std::string replace_all(std::string_view text, char from, std::string_view to) {
  std::string out;
  for (const char c : text) c == from ? out.append(to) : out.append(1, c);
  return out;
}

std::string heading_of(const Option& option) {
  return fmt::format("{}{}{}", replace_all(option.names, ' ', ", "),
                     option.values.empty() ? "" : " ", option.values);
}

// Appends words to the last line, going on at `indent` past the width of a terminal.
void append_wrapped(std::string& out, std::string_view text, std::size_t indent) {
  constexpr std::size_t width = 80;
  for (const std::string_view word : split(text, ' ')) {
    const std::size_t column = out.size() - (out.rfind('\n') + 1);
    if (column > indent && column + 1 + word.size() > width) {
      out.append("\n").append(indent, ' ');
    } else {
      out.append(column > indent ? 1 : indent - column, ' ');
    }
    out += word;
  }
  out += '\n';
}

void append_entry(std::string& out, std::string_view heading, std::string_view help) {
  constexpr std::size_t indent = 28;
  append_wrapped(out, heading, 2);
  if (heading.size() + 4 <= indent) out.pop_back();
  append_wrapped(out, help, indent);
}

std::string terminal_help(bool all) {
  std::string out = fmt::format("Usage: muster {}\n       muster COMMAND [--help]\n\n", synopsis);
  append_wrapped(out, dialects, 0);
  out += "\nCommands:\n";
  for (const CommandHelp& command : command_help) {
    append_entry(out, trim(fmt::format("{} {}", command.name, command.operands)), command.help);
  }
  for (const Topic* topic : topics()) {
    if (!all && !topic->common) continue;
    out += fmt::format("\n{}:\n", topic->title);
    for (const Option& option : topic->options) append_entry(out, heading_of(option), option.help);
  }
  return out;
}

std::string man_page() {
  const auto roff = [](std::string_view text) { return "\\&" + replace_all(text, '-', "\\-"); };
  std::string out = fmt::format(
      ".TH MUSTER 1 \"\" \"Muster {}\"\n.SH NAME\nmuster \\- one mpirun for every MPI\n"
      ".SH SYNOPSIS\n.B muster\n{}\n.SH DESCRIPTION\n"
      "Muster starts a parallel program on one host or many, wires its ranks together, forwards "
      "their input and output, and cleans up. Called as mpirun or mpiexec, it always launches.\n"
      ".PP\n{}\n.SH COMMANDS\n",
      MUSTER_VERSION, synopsis, roff(dialects));
  const auto entry = [&](std::string_view heading, std::string_view help) {
    out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(heading), roff(help));
  };
  for (const CommandHelp& command : command_help) {
    entry(fmt::format("muster {} {}", command.name, command.operands), command.help);
  }
  out += ".SH OPTIONS\n";
  for (const Topic* topic : topics()) {
    out += fmt::format(".SS {}\n", topic->title);
    for (const Option& option : topic->options) entry(heading_of(option), option.help);
  }
  for (const auto& [title, settings] : {std::pair("ENVIRONMENT", launcher_variables()),
                                        std::pair("MCA PARAMETERS", launcher_parameters())}) {
    out += fmt::format(".SH {}\n", title);
    for (const Setting& setting : settings) {
      entry(replace_all(setting.names, ' ', ", "), fmt::format("As {}.", setting.option));
    }
  }
  out += ".SH EXIT STATUS\n";
  entry("0", "Every rank exited 0, and all output was written.");
  entry("2", "Bad options or hostfile.");
  entry("124", "The time limit was reached.");
  entry("125", "Muster's own failure: a lost host, a hopeless wait, an exit without finalize.");
  entry("126, 127", "The program is not executable, or not found.");
  entry("other", "That of the first rank to fail, 128 plus its signal, or the code of MPI_Abort.");
  return out;
}

std::string options_page() {
  const auto code = [](std::string_view text) {
    return fmt::format("`{}`", replace_all(replace_all(text, '|', "\\|"), ' ', "`, `"));
  };
  std::string out = fmt::format(
      "# Options\n\n<!-- Made from the option table by `muster --help markdown`. -->\n\n{}\n"
      "Each of their options works, is accepted because it has nothing left to do, or is refused "
      "with the reason.\n",
      dialects);
  for (const Topic* topic : topics()) {
    out += fmt::format("\n## {}\n\n| Option | Value | {} |\n|---|---|---|\n", topic->title,
                       topic->fate == Topic::Fate::works ? "Effect" : "Reason");
    for (const Option& option : topic->options) {
      out += fmt::format("| {} | {} | {} |\n", code(option.names),
                         option.values.empty() ? "" : code(option.values),
                         replace_all(replace_all(option.help, '<', "\\<"), '*', "\\*"));
    }
  }
  const auto list = [&](std::string_view start, std::span<const Setting> settings) {
    out += fmt::format("\n## {}\n\n| Name | Stands for |\n|---|---|\n", start);
    for (const Setting& setting : settings) {
      out += fmt::format("| {} | {} |\n", code(setting.names), setting.option);
    }
  };
  list("Variables\n\nAn option overrides a variable.", launcher_variables());
  list(
      "The launcher's MCA parameters\n\nThey are read from `~/.openmpi/mca-params.conf`, then from "
      "`OMPI_MCA_*` and `PRTE_MCA_*` variables, then from\n`--mca`. The lines of a batch don't "
      "read "
      "the file. Any other parameter is the MPI's.",
      launcher_parameters());
  return out;
}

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
  for (const CommandHelp& command : command_help) names.append(command.name).append(" ");
  return std::string(trim(names));
}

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

}  // namespace

std::string help_text(std::string_view topic) {
  if (topic == "man") return man_page();
  if (topic == "markdown") return options_page();
  if (topic == "bash") return bash_completion();
  if (topic == "zsh") return zsh_completion();
  return terminal_help(!topic.empty());
}

std::string version_text() {
  return "Muster " MUSTER_VERSION
         "\nAccepts the options of Open MPI's mpirun and of MPICH's mpiexec (HYDRA).\n";
}

}  // namespace muster::cli
