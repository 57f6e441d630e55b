#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/options/draft.hpp"

// The other ways to instruct a launcher: MCA parameters and variables. All throw UsageError.
namespace muster::cli {

struct Setting {
  std::string_view names;   // Parted by spaces.
  std::string_view option;  // What it stands for. A flag is given if the value is true.
  void (*apply)(Draft&, std::string_view value) = nullptr;  // If it takes more than that.
};

std::span<const Setting> launcher_parameters();
std::span<const Setting> launcher_variables();

// False if the parameter is not one of those above.
bool set_launcher_parameter(Draft& draft, std::string_view name, std::string_view value);
// Any other goes to the MPI.
void set_parameter(Draft& draft, std::string_view name, std::string_view value,
                   bool global = false);

// Lines of "name = value", "--mca name value" and "-x NAME=VALUE".
void read_tuning_file(Draft& draft, const std::string& path);

// What holds before any option: the user's file of MCA parameters, and then the variables.
void apply_standing_settings(Draft& draft);

}  // namespace muster::cli
