#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::tune {

std::string folder_of(std::string_view path);
std::string_view name_of(std::string_view path);
// With links followed; the path itself if it leads nowhere.
std::string real_path(const std::string& path);
bool is_regular_file(const std::string& path);
// The paths that match a shell pattern, which follows `folder` as it is.
std::vector<std::string> matching(const std::string& folder, std::string_view pattern);

}  // namespace muster::tune
