#include "cli/front/mpir.hpp"

// The MPI Forum's document fixes these names and types, and that they are global.
// NOLINTBEGIN(*-identifier-naming, *-non-const-global-variables, *-use-internal-linkage)
extern "C" {
struct MPIR_PROCDESC {
  char* host_name;
  char* executable_name;
  int pid;
};
MPIR_PROCDESC* MPIR_proctable = nullptr;
int MPIR_proctable_size = 0;
volatile int MPIR_being_debugged = 0;
volatile int MPIR_debug_state = 0;
int MPIR_i_am_starter = 0;       // That these two exist
int MPIR_partial_attach_ok = 0;  // is all that matters.
[[gnu::noinline]] void MPIR_Breakpoint() { asm volatile("" ::: "memory"); }
}
// NOLINTEND(*-identifier-naming, *-non-const-global-variables, *-use-internal-linkage)

namespace muster::cli {
namespace {

struct ProcessTable final : Activity {
  std::vector<std::string> hosts;
  std::vector<std::string> programs;
  std::vector<MPIR_PROCDESC> entries;

  ~ProcessTable() override {
    MPIR_proctable_size = 0;
    MPIR_proctable = nullptr;
  }
};

}  // namespace

bool launched_by_debugger() { return MPIR_being_debugged != 0; }

Handle publish_process_table(const wire::JobStarted& started, std::vector<std::string> programs) {
  constexpr int spawned = 1;
  auto table = std::make_unique<ProcessTable>();
  table->hosts = started.plan.host_names();
  table->programs = std::move(programs);
  for (Rank rank = 0; rank < started.pids.size(); ++rank) {
    table->entries.push_back({table->hosts.at(started.plan.node_of(rank)).data(),
                              table->programs.at(started.plan.app_of(rank)).data(),
                              started.pids[rank]});
  }
  MPIR_proctable = table->entries.data();
  MPIR_proctable_size = static_cast<int>(table->entries.size());
  MPIR_debug_state = spawned;
  MPIR_Breakpoint();
  return table;
}

}  // namespace muster::cli
