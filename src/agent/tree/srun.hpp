#pragma once

#include "os/command.hpp"
#include "wire/tree.hpp"

namespace muster::agent {

// Starts the line that a task prints as it ends. Its node's name and its last words follow.
constexpr std::string_view end_mark = "<muster:ended> ";

// Starts an agent on each of the `count` hosts that the welcome lists. Throws Error.
os::Command srun(const wire::Welcome& welcome, std::size_t count);

}  // namespace muster::agent
