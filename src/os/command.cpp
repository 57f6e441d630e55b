#include "os/command.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/signals.hpp"

namespace muster::os {
namespace {

using Mask = std::vector<unsigned long>;
constexpr std::size_t word_bits = sizeof(Mask::value_type) * CHAR_BIT;

Mask mask_of(const IdSet& ids) {
  Mask mask(ids.empty() ? 0 : (ids.back() / word_bits) + 1);
  for (const auto id : ids) mask[id / word_bits] |= 1UL << (id % word_bits);
  return mask;
}

char* c_string(const std::string& text) {
  return const_cast<char*>(text.c_str());  // NOLINT(*-const-cast): exec changes nothing.
}

// All that the child needs, made beforehand: it shares our memory, and must not allocate.
class Prepared {
 public:
  explicit Prepared(const Command& command)
      : command_(command), cpus_(mask_of(command.cpus)), nodes_(mask_of(command.memory_nodes)) {
    argv_.push_back(nullptr);  // Room for a shell.
    for (const std::string& argument : command.argv) argv_.push_back(c_string(argument));
    argv_.push_back(nullptr);

    own_ = share(command.environment);
    if (command.shared_environment) {
      for (const std::string& entry : *command.shared_environment) {
        const auto name = std::string_view(entry).substr(0, entry.find('='));
        if (!command.environment.contains(name)) envp_.push_back(c_string(entry));
      }
    }
    for (const std::string& entry : *own_) envp_.push_back(c_string(entry));
    envp_.push_back(nullptr);
  }

  // Returns only on failure, with the name of the call.
  const char* become(const Inheritance& inheritance) {
    ::setpgid(0, 0);
    if (command_.dies_with_parent) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto [from, to] : command_.descriptors) {
      if ((from == to ? ::fcntl(to, F_SETFD, 0) : ::dup2(from, to)) < 0) return "dup2";
    }
    if (!command_.directory.empty() && ::chdir(command_.directory.c_str()) < 0) return "chdir";
    if (command_.umask) ::umask(*command_.umask);
    if (!cpus_.empty() &&
        ::syscall(SYS_sched_setaffinity, 0, cpus_.size() * sizeof cpus_[0], cpus_.data()) < 0) {
      return "sched_setaffinity";
    }
    if (command_.memory_mode != 0 &&
        ::syscall(SYS_set_mempolicy, command_.memory_mode, nodes_.data(),
                  (nodes_.size() * word_bits) + 1) < 0) {
      return "set_mempolicy";
    }
    ::setrlimit(RLIMIT_NOFILE, &inheritance.descriptors);
    const sigset_t none = signal_set({});
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);

    ::execve(command_.path.c_str(), &argv_[1], envp_.data());
    if (errno == ENOEXEC && is_text()) {  // A script with no #! line, which a shell would run.
      argv_[0] = c_string(shell_);
      argv_[1] = c_string(command_.path);
      ::execve(argv_[0], argv_.data(), envp_.data());
    }
    return "exec";
  }

 private:
  [[nodiscard]] bool is_text() const {
    std::array<char, 80> start{};
    const int file = ::open(command_.path.c_str(), O_RDONLY | O_CLOEXEC);
    const auto count = ::read(file, start.data(), start.size());
    errno = ENOEXEC;
    return count >= 0 && std::string_view(start.data(), count).find('\0') == std::string::npos;
  }

  const Command& command_;
  Mask cpus_;
  Mask nodes_;
  std::string shell_ = "/bin/sh";
  std::shared_ptr<const std::vector<std::string>> own_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
};

enum class Found : std::uint8_t { nothing, unusable, program };

Found examine(const std::string& path) {
  struct stat info{};
  if (::stat(path.c_str(), &info) < 0) return Found::nothing;
  return S_ISREG(info.st_mode) && ::access(path.c_str(), X_OK) == 0 ? Found::program
                                                                    : Found::unusable;
}

}  // namespace

std::shared_ptr<const std::vector<std::string>> share(const Environment& environment) {
  auto entries = std::make_shared<std::vector<std::string>>();
  entries->reserve(environment.size());
  for (const auto& [name, value] : environment) {
    std::string& entry = entries->emplace_back();
    entry.reserve(name.size() + 1 + value.size());
    entry.append(name).append(1, '=').append(value);
  }
  return entries;
}

std::string find_program(const std::string& name, const Environment& environment,
                         const std::string& directory, const std::vector<std::string>& first) {
  const std::string path = lookup(environment, "PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  std::vector<std::string_view> folders;
  if (name.find('/') == std::string::npos) {
    folders.assign(first.begin(), first.end());
    for (const auto folder : split(path, ':')) folders.push_back(folder);
  }
  folders.emplace_back();

  bool unusable = false;
  for (const std::string_view folder : folders) {
    const std::string relative = folder.empty() ? name : std::string(folder).append("/") + name;
    std::string candidate = relative.starts_with('/') || directory.empty()
                                ? relative
                                : std::string(directory).append("/") + relative;
    const Found found = name.empty() ? Found::nothing : examine(candidate);
    if (found == Found::program) return candidate;
    unusable = unusable || found == Found::unusable;
  }
  if (unusable) throw Error(name + " is not executable", status::not_executable);
  throw Error(name + " was not found", status::not_found);
}

// vfork, because posix_spawn can't bind, and fork would copy the page tables for every rank.
// NOLINTBEGIN(clang-analyzer-*fork)
Spawned spawn(const Command& command, const Inheritance& inheritance) {
  Prepared prepared(command);
  const char* volatile step = nullptr;
  volatile int error = 0;
  const pid_t pid = ::vfork();
  if (pid == 0) {
    step = prepared.become(inheritance);
    error = errno;
    ::_exit(status::not_found);
  }
  if (pid < 0) return {.error = errno, .step = "fork"};
  if (step != nullptr) return {.pid = pid, .error = error, .step = step};
  return {.pid = pid};
}
// NOLINTEND(clang-analyzer-*fork)

}  // namespace muster::os
