#pragma once

#include <string>

#include "wire/tools.hpp"

namespace muster::core {

// One tree of all the stacks, which branches where the ranks part ways and points out those that
// are in a minority.
std::string draw_stacks(const wire::Stacks& stacks);

}  // namespace muster::core
