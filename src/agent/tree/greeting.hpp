#pragma once

#include <string>
#include <string_view>

#include "wire/tree.hpp"

// What passes between a parent and a new agent before they have a link. The agent is run as
// `muster --as-agent EDITION`, with its Welcome in a variable, which no other user can read.
namespace muster::agent::greeting {

constexpr const char* welcome_variable = "MUSTER_AGENT_WELCOME";

// On the new host's stdout, among whatever its login prints.
constexpr std::string_view shell_runs = "<muster:shell>";
constexpr std::string_view wants_program = "<muster:send>";
constexpr std::string_view agent_runs = "<muster:agent>";  // Frames follow.

// Agents work together only if this is the same.
std::string edition();

std::string pack(const wire::Welcome& welcome);  // In hexadecimal: safe in any script.
wire::Welcome unpack(std::string_view text);     // Throws Error.

}  // namespace muster::agent::greeting
