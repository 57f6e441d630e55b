#pragma once

#include <string>
#include <string_view>

namespace muster::cli {

// The common options; with any topic, all of them. The topics "man", "markdown", "bash" and "zsh"
// give the man page, the options page and the completions.
std::string help_text(std::string_view topic);
std::string version_text();

}  // namespace muster::cli
