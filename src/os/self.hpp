#pragma once

#include <string>

#include "base/environment.hpp"

// Facts about this process and its host.
namespace muster::os {

Environment current_environment();
std::string current_directory();
std::string host_name();
std::string executable_path();
// Hexadecimal digits from the kernel's random source, fit for a key.
std::string random_token(std::size_t digits);

}  // namespace muster::os
