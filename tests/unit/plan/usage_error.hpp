#pragma once

#include <functional>
#include <string>

#include "base/error.hpp"

namespace muster {

// What the UsageError that `action` throws says.
inline std::string usage_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace muster
