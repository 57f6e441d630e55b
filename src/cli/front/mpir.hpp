#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/scheduler.hpp"
#include "wire/client.hpp"

// The MPIR process acquisition interface, by which a debugger of this process finds the ranks.
namespace muster::cli {

// A debugger started this process, and wants the ranks held until it has seen the table.
bool launched_by_debugger();
// Fills in the table for as long as the handle lives, and stops where a debugger waits for it.
[[nodiscard]] Handle publish_process_table(const wire::JobStarted& started,
                                           std::vector<std::string> programs);

}  // namespace muster::cli
