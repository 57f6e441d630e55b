#pragma once

#include <chrono>
#include <string_view>

namespace muster::cli {

// "30", "0.5", "250ms", "5m", "2h" or "1:30:00". Throws UsageError.
std::chrono::milliseconds parse_duration(std::string_view text);

}  // namespace muster::cli
