#include "base/error.hpp"
#include "cli/commands/commands.hpp"

namespace muster::cli {

int names_command(Arguments /*arguments*/) { throw Error("not built yet"); }

}  // namespace muster::cli
