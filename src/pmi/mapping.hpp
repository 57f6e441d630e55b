#pragma once

#include <optional>
#include <string>

#include "plan/plan.hpp"

namespace muster::pmi {

// PMI_process_mapping: "(vector,(first node,nodes,ranks on each),...)". Nothing if clients couldn't
// take one so long; they then exchange host names.
std::optional<std::string> process_mapping(const plan::Plan& plan);

}  // namespace muster::pmi
