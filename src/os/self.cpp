#include "os/self.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "os/fd.hpp"

namespace muster::os {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::string current_directory() {
  std::error_code error;
  const auto path = std::filesystem::current_path(error);
  if (error) throw UsageError("cannot find the working directory: " + error.message());
  return path;
}

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::string executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string random_token(std::size_t digits) {
  std::string token(digits, '\0');
  check(::getrandom(token.data(), digits, 0), "getrandom");
  for (char& digit : token) digit = "0123456789abcdef"[digit & 0xf];
  return token;
}

void reuse_memory(int block_size) {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  ::mallopt(M_MMAP_THRESHOLD, block_size);
  ::mallopt(M_TRIM_THRESHOLD, 2 * block_size);
  ::mallopt(M_ARENA_MAX, 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

std::string local_time() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  tm parts{};
  ::localtime_r(&now.tv_sec, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", parts.tm_year + 1900,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     now.tv_nsec / 1'000'000);
}

}  // namespace muster::os
