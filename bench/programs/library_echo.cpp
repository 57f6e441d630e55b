// library_echo send|in-place|socket|epoll BYTES ANSWER COUNT, on two ranks: rank 0 sends COUNT
// messages of BYTES and waits for an ANSWER of so many bytes to each. Prints the seconds for each
// round. "socket" does the same between the same two processes with blocking calls on a bare Unix
// socket, and "epoll" waits for that socket first, as a process with several peers must.
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <muster/muster.hpp>

namespace {

void require(bool holds) {
  if (!holds) throw std::runtime_error("the exchange failed");
}

int bare_socket(muster::Runtime& job) {
  sockaddr_un address{.sun_family = AF_UNIX};
  job.broadcast(0, "echo-" + std::to_string(::getpid())).copy(address.sun_path + 1, 64);
  const auto* const name = reinterpret_cast<const sockaddr*>(&address);
  const int fd = ::socket(AF_UNIX, SOCK_STREAM, 0);
  if (job.rank() == 0) require(::bind(fd, name, sizeof address) == 0 && ::listen(fd, 1) == 0);
  job.barrier();
  if (job.rank() == 0) return ::accept(fd, nullptr, nullptr);
  require(::connect(fd, name, sizeof address) == 0);
  return fd;
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 5);
  muster::Runtime job;
  const int peer = 1 - job.rank();
  const muster::Bytes out(std::stoul(argv[2 + job.rank()]), 'x');
  muster::Bytes in(std::stoul(argv[2 + peer]), '\0');
  const int count = std::stoi(argv[4]);
  const std::string_view way = argv[1];
  const int fd = way == "socket" || way == "epoll" ? bare_socket(job) : -1;
  const bool in_place = way == "in-place";
  const int watcher = way == "epoll" ? ::epoll_create1(0) : -1;
  epoll_event event{.events = EPOLLIN};
  require(watcher < 0 || ::epoll_ctl(watcher, EPOLL_CTL_ADD, fd, &event) == 0);

  const auto send = [&] {
    if (fd >= 0) return require(::write(fd, out.data(), out.size()) == std::ssize(out));
    in_place ? job.send_in_place(peer, 0, {out}) : job.send(peer, 0, out);
  };
  const auto receive = [&] {
    require(watcher < 0 || ::epoll_wait(watcher, &event, 1, -1) == 1);
    require(fd < 0 ? job.receive(peer, 0).data.size() == in.size()
                   : ::recv(fd, in.data(), in.size(), MSG_WAITALL) == std::ssize(in));
  };
  job.barrier();
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < count; ++round) {
    if (job.rank() == 0) send();
    receive();
    if (job.rank() == 1) send();
  }
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  job.flush();
  if (job.rank() == 0) std::printf("%.9f\n", spent.count() / count);
}
