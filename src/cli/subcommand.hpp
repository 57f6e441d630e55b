#pragma once

#include <chrono>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace muster::cli {

// The command line of any command but a launch. It keeps CLI11, which is slow to compile, in one
// file.
class Subcommand {
 public:
  // A bool is a flag; a vector takes every value given.
  using Target = std::variant<bool*, unsigned*, std::chrono::milliseconds*, std::string*,
                              std::vector<std::string>*>;

  Subcommand(std::string name, std::string summary)
      : name_(std::move(name)), summary_(std::move(summary)) {}

  // "--log" is an option, and "FILE" an operand.
  Subcommand& optional(std::string name, Target target, std::string help);
  Subcommand& required(std::string name, Target target, std::string help);
  // Arguments that are not known here are kept, in order, rather than refused.
  Subcommand& keep_unknown(std::vector<std::string>& unknown);

  // False if it printed the help, and the command should exit 0. Throws UsageError.
  bool parse(std::span<const std::string> arguments);

 private:
  struct Parameter {
    std::string name;
    Target target;
    std::string help;
    bool required = false;
  };

  std::string name_;
  std::string summary_;
  std::vector<Parameter> parameters_;
  std::vector<std::string>* unknown_ = nullptr;
};

}  // namespace muster::cli
