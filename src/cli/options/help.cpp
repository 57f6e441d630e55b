#include "cli/options/help.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options/completions.hpp"
#include "cli/options/parameters.hpp"
#include "cli/options/table.hpp"

namespace muster::cli {
namespace {

constexpr std::string_view synopsis = "[options] program [args] [: [options] program [args]]...";
constexpr std::string_view dialects =
    "The options of Open MPI's mpirun and of MPICH's Hydra both work, with one dash or two, and "
    "with --option=value.";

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
  for (const Command& command : commands()) {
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
  for (const Command& command : commands()) {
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
