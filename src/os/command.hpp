#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/id_set.hpp"

namespace muster::os {

// A program to start, in a process group of its own.
struct Command {
  struct Redirect {
    int from = -1;
    int to = -1;
  };

  std::string path;  // See find_program.
  std::vector<std::string> argv;
  std::shared_ptr<const std::vector<std::string>> shared_environment;  // "NAME=value"
  Environment environment;                                             // On top of that.
  std::string directory;                                               // Empty: this process's.
  std::vector<Redirect> descriptors;                                   // Copied in this order.
  IdSet cpus;                                                          // Empty: this process's.
  int memory_mode = 0;
  IdSet memory_nodes;
  std::optional<mode_t> umask;
  bool dies_with_parent = true;
};

std::shared_ptr<const std::vector<std::string>> share(const Environment& environment);

// Finds a program as a shell would in `directory`, trying `first` before PATH and, as other
// launchers do, the directory after it. Throws Error with status 126 or 127.
std::string find_program(const std::string& name, const Environment& environment,
                         const std::string& directory, const std::vector<std::string>& first = {});

// What this process changed for itself, and puts back for its children.
struct Inheritance {
  rlimit descriptors{};
};

// The new process, or why there is none.
struct Spawned {
  pid_t pid = -1;
  int error = 0;
  const char* step = "";  // The call that failed.
};

// Returns once the program is running. Any thread may call it.
Spawned spawn(const Command& command, const Inheritance& inheritance);

}  // namespace muster::os
