#include "os/paths.hpp"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>

namespace muster::os {

std::string folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, slash));
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  return ::realpath(path.c_str(), buffer.data()) == nullptr ? path : buffer.data();
}

bool is_regular_file(const std::string& path) {
  struct stat facts{};
  return ::stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode);
}

std::string writable_or(const std::string& folder, const std::string& otherwise) {
  const bool usable = ::access(folder.c_str(), W_OK | X_OK) == 0;
  return usable ? std::filesystem::absolute(folder).string() : otherwise;
}

std::vector<std::string> matching(const std::string& folder, std::string_view pattern) {
  std::string text;
  for (const char letter : folder) {
    if (std::string_view("*?[{\\").find(letter) != std::string_view::npos) text += '\\';
    text += letter;
  }
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(text.append(pattern).c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  return paths;
}

}  // namespace muster::os
