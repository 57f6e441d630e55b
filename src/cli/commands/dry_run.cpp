#include "base/error.hpp"
#include "cli/commands/commands.hpp"

namespace muster::cli {

int dry_run(const Launch& /*launch*/) { throw Error("not built yet"); }

}  // namespace muster::cli
