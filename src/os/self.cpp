#include "os/self.hpp"

#include <fmt/core.h>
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

std::string local_time() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  tm parts{};
  ::localtime_r(&now.tv_sec, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", parts.tm_year + 1900,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     now.tv_nsec / 1'000'000);
}

sigset_t change_signal_mask(int how, const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  sigset_t before;
  ::pthread_sigmask(how, &set, &before);
  return before;
}

}  // namespace muster::os
