#pragma once

#include <stdexcept>
#include <string>

namespace muster {

// Muster's own exit statuses. Any other is a rank's.
namespace status {
constexpr int usage = 2;  // Bad options, hostfile or other input.
constexpr int timeout = 124;
constexpr int internal = 125;  // A lost host, a hopeless wait, an exit without finalize.
constexpr int not_executable = 126;
constexpr int not_found = 127;
constexpr int signal_base = 128;
}  // namespace status

// A failure that the user sees as "muster: <what>", with the status to exit with.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, int status = status::internal)
      : std::runtime_error(what), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

class UsageError : public Error {
 public:
  explicit UsageError(const std::string& what) : Error(what, status::usage) {}
};

}  // namespace muster
