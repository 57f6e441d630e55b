#include "agent/pmix/peer.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/processes.hpp"

namespace muster::agent {
namespace {

std::optional<PeerSocket> ask_sock_diag(const sockaddr_in& theirs, const sockaddr_in& ours) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request,
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = AF_INET,
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_states = ~0U,
             .id = {.idiag_sport = theirs.sin_port,
                    .idiag_dport = ours.sin_port,
                    .idiag_src = {theirs.sin_addr.s_addr},
                    .idiag_dst = {ours.sin_addr.s_addr},
                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const os::Fd kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  // With no such connection, it would describe a socket that listens on their port.
  if (::send(kernel.get(), &request, sizeof request, 0) < 0 ||
      ::recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) != sizeof reply ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      reply.body.id.idiag_dport != ours.sin_port) {
    return std::nullopt;
  }
  return PeerSocket{reply.body.idiag_uid, reply.body.idiag_inode};
}

// Far slower, but sandboxes and small kernels have nothing else.
std::optional<PeerSocket> read_tcp_table(const sockaddr_in& theirs, const sockaddr_in& ours) {
  const std::string table = os::try_read_file("/proc/net/tcp").value_or("");
  const auto place =
      table.find(fmt::format(": {:08X}:{:04X} {:08X}:{:04X} ", theirs.sin_addr.s_addr,
                             ntohs(theirs.sin_port), ours.sin_addr.s_addr, ntohs(ours.sin_port)));
  if (place == std::string::npos) return std::nullopt;
  auto fields = split(std::string_view(table).substr(place, table.find('\n', place) - place), ' ');
  std::erase(fields, "");
  const auto user = fields.size() > 9 ? parse_number<uid_t>(fields[7]) : std::nullopt;
  if (!user) return std::nullopt;
  return PeerSocket{*user, parse_number<ino_t>(fields[9]).value_or(0)};
}

bool holds(pid_t pid, const PeerSocket& socket) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      ::opendir(fmt::format("/proc/{}/fd", pid).c_str()), ::closedir);
  const std::string wanted = fmt::format("socket:[{}]", socket.inode);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this call's own.
  while (const dirent* const entry = folder ? ::readdir(folder.get()) : nullptr) {
    std::array<char, 40> target{};
    const auto size =
        ::readlinkat(::dirfd(folder.get()), entry->d_name, target.data(), target.size());
    if (size > 0 && wanted == std::string_view(target.data(), size)) return true;
  }
  return false;
}

// In a container, the same path may be another file.
bool is_our_file_too(pid_t pid, const std::string& path) {
  struct stat ours{};
  struct stat theirs{};
  return ::stat(path.c_str(), &ours) == 0 &&
         ::stat(fmt::format("/proc/{}/root{}", pid, path).c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace

std::optional<PeerSocket> peer_socket(const os::Fd& connection) {
  sockaddr_in theirs{};
  sockaddr_in ours{};
  socklen_t size = sizeof ours;
  if (::getpeername(connection.get(), reinterpret_cast<sockaddr*>(&theirs), &size) < 0 ||
      ::getsockname(connection.get(), reinterpret_cast<sockaddr*>(&ours), &size) < 0) {
    return std::nullopt;
  }
  auto socket = ask_sock_diag(theirs, ours);
  if (!socket) socket = read_tcp_table(theirs, ours);
  // One that has been closed has no inode, and passes for root's.
  return socket && socket->inode != 0 ? socket : std::nullopt;
}

pid_t holder_of(const PeerSocket& socket, pid_t likely) {
  if (holds(likely, socket)) return likely;
  std::vector<pid_t> pids = os::all_pids();
  std::ranges::rotate(pids, std::ranges::upper_bound(pids, likely));
  const auto found = std::ranges::find_if(pids, [&](pid_t pid) { return holds(pid, socket); });
  return found == pids.end() ? 0 : *found;
}

std::vector<std::string> pmix_libraries_of(pid_t pid) {
  const std::string maps = os::try_read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  std::vector<std::string> paths;
  for (const std::string_view name :
       {"/libevent_core-", "/libevent_pthreads-", "/libhwloc.so", "/libpmix.so"}) {
    const auto place = maps.find(name);
    if (place == std::string::npos) continue;
    const auto start = maps.find('/', maps.rfind('\n', place) + 1);
    std::string path = maps.substr(start, maps.find('\n', place) - start);
    if (!is_our_file_too(pid, path)) continue;
    paths.push_back(std::move(path));
    if (name == "/libpmix.so") return paths;
  }
  return {};
}

}  // namespace muster::agent
