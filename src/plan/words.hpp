#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/id_set.hpp"
#include "base/limits.hpp"

// The small values that options, files and info keys are made of. All throw UsageError.
namespace muster::plan {

// Gives the text of a file that the user named.
using FileReader = std::function<std::string(const std::string& path)>;

std::uint32_t parse_count(std::string_view text, std::uint32_t least = 1,
                          std::uint32_t most = limits::ranks);
IdSet parse_ids(std::string_view text);  // "0-3,7"
bool parse_truth(std::string_view text);

}  // namespace muster::plan
