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
// As in "2027-01-02T18:30:05.123".
std::string local_time();

// Has the allocator keep freed blocks of up to this size. Call it before there is any thread.
void reuse_memory(int block_size);

}  // namespace muster::os
