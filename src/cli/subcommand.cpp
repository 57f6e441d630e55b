#include "cli/subcommand.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "cli/duration.hpp"
#include "os/fd.hpp"

namespace muster::cli {

Subcommand& Subcommand::optional(std::string name, Target target, std::string help) {
  parameters_.push_back({std::move(name), target, std::move(help)});
  return *this;
}

Subcommand& Subcommand::required(std::string name, Target target, std::string help) {
  parameters_.push_back({std::move(name), target, std::move(help), true});
  return *this;
}

Subcommand& Subcommand::keep_unknown(std::vector<std::string>& unknown) {
  unknown_ = &unknown;
  return *this;
}

bool Subcommand::parse(std::span<const std::string> arguments) {
  CLI::App app(summary_, "muster " + name_);
  // CLI11 would read a launch's -host as -h.
  if (unknown_ != nullptr) app.set_help_flag("--help", "Print this help message and exit");
  app.allow_extras(unknown_ != nullptr);
  for (const Parameter& parameter : parameters_) {
    const auto add = [&]<class Value>(Value* value) {
      if constexpr (std::is_same_v<Value, bool>) {
        return app.add_flag(parameter.name, *value, parameter.help);
      } else if constexpr (std::is_same_v<Value, std::chrono::milliseconds>) {
        const auto read = [value, name = parameter.name](const std::string& text) {
          try {
            *value = parse_duration(text);
          } catch (const UsageError& error) {
            throw UsageError(name + ": " + error.what());
          }
        };
        return app.add_option_function<std::string>(parameter.name, read, parameter.help)
            ->type_name("TIME");
      } else {
        return app.add_option(parameter.name, *value, parameter.help);
      }
    };
    std::visit(add, parameter.target)->required(parameter.required);
  }
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    os::write_all(STDOUT_FILENO, app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + " (see muster " + name_ + " --help)");
  }
  if (unknown_ != nullptr) *unknown_ = app.remaining();
  return true;
}

}  // namespace muster::cli
