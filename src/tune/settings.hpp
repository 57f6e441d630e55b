#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tune/devices.hpp"
#include "tune/survey.hpp"

// Variables that spare an MPI its probes for hardware that the host lacks.
namespace muster::tune {

struct Decision {
  std::string name;
  std::string value;  // Empty: it is left alone.
  std::string why;
};

// `topology_file` gives the path of the host's hwloc XML, or throws Error.
std::vector<Decision> decide(const Invocation& invocation, const Survey& survey,
                             const Devices& devices,
                             const std::function<std::string()>& topology_file);

// Takes back the folders that Muster gave Open MPI, under `ours`, where an MCA file names another.
void yield_folders(const Survey& survey, const std::string& ours, Environment& environment);

// Sets the variables, with a record by which `undo` can take them back.
void apply(const std::vector<Decision>& decisions, Environment& environment);
// A launch from inside a rank inherits settings that were made for another program and host.
void undo(Environment& environment);

}  // namespace muster::tune
