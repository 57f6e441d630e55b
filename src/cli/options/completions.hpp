#pragma once

#include <string>

namespace muster::cli {

std::string bash_completion();
std::string zsh_completion();

}  // namespace muster::cli
