#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::os {

std::string folder_of(std::string_view path);
std::string_view name_of(std::string_view path);
// With links followed; the path itself if it leads nowhere.
std::string real_path(const std::string& path);
bool is_regular_file(const std::string& path);
// The folder as an absolute path if files can be made in it, or else the other.
std::string writable_or(const std::string& folder, const std::string& otherwise);
// The paths that match a shell pattern, which follows `folder` as it is.
std::vector<std::string> matching(const std::string& folder, std::string_view pattern);

}  // namespace muster::os
