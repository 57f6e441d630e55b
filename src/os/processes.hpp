#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/scheduler.hpp"

// What /proc says of processes, and the last resort against leftover ones.
namespace muster::os {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  char state = '?';
  bool in_exec = false;
  bool exiting = false;     // Its memory, and so its environment, is gone.
  std::uint64_t stack = 0;  // Its address, which changes with an exec.
  Duration cpu{};
  std::uint64_t resident_bytes = 0;
  std::uint64_t ignored_signals = 0;  // Bit 0 is signal 1.

  [[nodiscard]] bool ignores(int signal) const {
    return (ignored_signals >> (signal - 1)) % 2 == 1;
  }
};

std::optional<ProcessInfo> process_info(pid_t pid);
bool is_exiting(pid_t pid);
std::vector<pid_t> all_pids();  // Ascending.
std::vector<ProcessInfo> all_processes();
std::vector<pid_t> own_children();
// The name of the file that it runs; for a script, of the interpreter.
std::string program_name(pid_t pid);
// Those of these variables that the process started with. Waits out an exec, for up to a second.
Environment process_variables(pid_t pid, std::initializer_list<std::string_view> names);

// From now on, descendants that lose their parent become this process's children.
void adopt_orphans();
// Kills and reaps every descendant, apart from those in the session `spared`. Blocks until then.
void kill_descendants(pid_t spared = -1);

}  // namespace muster::os
