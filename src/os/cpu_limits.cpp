#include "os/cpu_limits.hpp"

#include <sched.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/files.hpp"

namespace muster::os {
namespace {

std::uint32_t whole_cpus(std::string_view time, std::string_view period) {
  const auto allowed = parse_number<std::uint64_t>(trim(time));  // Not "max" or "-1".
  const auto every = parse_number<std::uint64_t>(trim(period));
  if (!allowed || !every || *every == 0) return 0;
  return static_cast<std::uint32_t>((*allowed + *every - 1) / *every);
}

std::uint32_t quota_of_group(const std::string& folder, bool unified) {
  const std::string text =
      try_read_file(folder + (unified ? "/cpu.max" : "/cpu.cfs_quota_us")).value_or("-1");
  if (text.starts_with('-')) return 0;
  if (!unified) return whole_cpus(text, try_read_file(folder + "/cpu.cfs_period_us").value_or(""));
  const auto fields = split(text, ' ');
  return whole_cpus(fields.front(), fields.back());
}

}  // namespace

IdSet allowed_cpus() {
  std::array<cpu_set_t, 8> mask{};  // The kernel's own limit is 8192 CPUs.
  check(::sched_getaffinity(0, sizeof mask, mask.data()), "sched_getaffinity");
  IdSet cpus;
  int left = CPU_COUNT_S(sizeof mask, mask.data());
  for (std::uint32_t cpu = 0; left > 0; ++cpu) {
    if (!CPU_ISSET_S(cpu, sizeof mask, mask.data())) continue;
    cpus.insert(cpu);
    --left;
  }
  return cpus;
}

std::uint32_t cpu_quota(const std::string& root) {
  const std::string groups = try_read_file(root + "/proc/self/cgroup").value_or("");
  std::string_view path;
  bool unified = true;
  for (const std::string_view line : split(groups, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const auto controllers = split(fields[1], ',');
    const bool has_cpu = std::count(controllers.begin(), controllers.end(), "cpu") > 0;
    if (has_cpu || (unified && fields[1].empty())) {
      path = line.substr(fields[0].size() + fields[1].size() + 2);
      unified = !has_cpu;
    }
  }
  // Each ancestor's quota holds too. A container may see its own group as the top one.
  const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
  if (!path.starts_with('/') || path == "/") path = "";
  for (std::uint32_t tightest = 0;; path = path.substr(0, path.rfind('/'))) {
    const std::uint32_t quota = quota_of_group(mount + std::string(path), unified);
    if (quota != 0 && (tightest == 0 || quota < tightest)) tightest = quota;
    if (path.empty()) return tightest;
  }
}

}  // namespace muster::os
