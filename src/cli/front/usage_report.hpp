#pragma once

#include <string>

#include "wire/client.hpp"

namespace muster::cli {

// For --report: each rank's status, times and memory, and where the start-up time went.
std::string format_report(const wire::Usage& usage);
// For --trace: the same as a timeline, in the Trace Event format that Perfetto opens.
std::string format_trace(const wire::Usage& usage);

}  // namespace muster::cli
