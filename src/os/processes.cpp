#include "os/processes.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/text.hpp"
#include "os/files.hpp"

namespace muster::os {
namespace {

std::optional<std::string> read_process_file(pid_t pid, const char* name) {
  return try_read_file("/proc/" + std::to_string(pid) + "/" + name);
}

// During an exec the file is empty or cut short, and no event marks the end of that.
std::string read_environment(pid_t pid) {
  constexpr int most_tries = 1000;
  for (int tries = 0; tries < most_tries; ++tries) {
    const auto before = process_info(pid);
    std::string entries = read_process_file(pid, "environ").value_or("");
    const auto after = process_info(pid);
    if (!before || !after) break;
    if (!before->in_exec && !after->in_exec && before->stack == after->stack) return entries;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return "";
}

}  // namespace

std::optional<ProcessInfo> process_info(pid_t pid) {
  const std::string stat = read_process_file(pid, "stat").value_or("");
  const auto name_end = stat.rfind(") ");  // The name may hold anything.
  if (name_end == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(stat).substr(name_end + 2), ' ');
  // Numbered as in proc(5).
  const auto field = [&](std::size_t number) {
    return parse_number<std::int64_t>(fields.at(number - 3)).value_or(0);
  };
  return ProcessInfo{
      .pid = pid,
      .parent = static_cast<pid_t>(field(4)),
      .group = static_cast<pid_t>(field(5)),
      .session = static_cast<pid_t>(field(6)),
      .state = fields[0].at(0),
      .in_exec = field(23) != 0 && field(26) == 0,  // It has memory, but no code yet.
      .exiting = field(23) == 0,
      .stack = static_cast<std::uint64_t>(field(28)),
      .cpu = Duration((field(14) + field(15)) * 1'000'000 / ::sysconf(_SC_CLK_TCK)),
      .resident_bytes = static_cast<std::uint64_t>(field(24) * ::sysconf(_SC_PAGESIZE)),
      .ignored_signals = static_cast<std::uint64_t>(field(33))};
}

bool is_exiting(pid_t pid) {
  const auto process = process_info(pid);
  return process && process->exiting;
}

std::vector<pid_t> all_pids() {
  std::vector<pid_t> pids;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = parse_number<pid_t>(entry.path().filename().native());
    if (pid) pids.push_back(*pid);
  }
  return pids;
}

std::vector<ProcessInfo> all_processes() {
  std::vector<ProcessInfo> processes;
  for (const pid_t pid : all_pids()) {
    if (const auto info = process_info(pid)) processes.push_back(*info);
  }
  return processes;
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> pids;
  const pid_t self = ::getpid();
  for (const ProcessInfo& process : all_processes()) {
    if (process.parent == self) pids.push_back(process.pid);
  }
  return pids;
}

std::string program_name(pid_t pid) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/" + std::to_string(pid) + "/exe", ignored).filename();
}

Environment process_variables(pid_t pid, std::initializer_list<std::string_view> names) {
  const std::string entries = read_environment(pid);
  Environment found;
  for (const std::string_view entry : split(entries, '\0')) {
    const auto [name, value] = cut(entry, '=');
    if (name != entry && std::ranges::find(names, name) != names.end()) found.emplace(name, value);
  }
  return found;
}

void adopt_orphans() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  (void)std::signal(SIGCHLD, SIG_DFL);  // If the caller ignored it, statuses would be lost.
}

void kill_descendants(pid_t spared) {
  // Only children, and groups that they lead, are signalled, as their ids can't be reused under us.
  // Their own children then become ours, for the next round.
  siginfo_t info{};
  while (::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
    std::vector<pid_t> pids = own_children();
    std::erase_if(pids, [&](pid_t pid) {
      return ::getsid(pid) == spared || ::kill(pid, 0) < 0 ||
             ::kill(::getpgid(pid) == pid ? -pid : pid, SIGKILL) < 0;
    });
    if (pids.empty()) return;
    for (const pid_t pid : pids) ::waitpid(pid, nullptr, 0);
  }
}

}  // namespace muster::os
