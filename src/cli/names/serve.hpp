#pragma once

#include "cli/commands/commands.hpp"

namespace muster::cli {

// muster names serve
int serve_names(Arguments arguments);

}  // namespace muster::cli
