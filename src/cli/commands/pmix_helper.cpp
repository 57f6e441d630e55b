#include "cli/commands/commands.hpp"
#include "pmix/helper.hpp"

namespace muster::cli {

int pmix_helper_command(Arguments arguments) {
  pmix::run_helper(pmix::HelperSetup::parse(arguments));
}

}  // namespace muster::cli
