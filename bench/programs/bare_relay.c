// bare_relay -n COUNT PROGRAM [ARGUMENT...]: the least that forwarding output can cost. It reads
// each rank's pipe and writes what it got, with pipes as wide as Muster's and no regard for lines.
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { wide = 256 << 10, most_ranks = 16 };

int main(int argc, char** argv) {
  static char buffer[wide];
  struct pollfd pipes[most_ranks];
  const int ranks = argc < 4 ? 0 : atoi(argv[2]);
  if (ranks < 1 || ranks > most_ranks) return 2;
  fcntl(STDOUT_FILENO, F_SETPIPE_SZ, wide);
  for (int rank = 0; rank < ranks; ++rank) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return 1;
    fcntl(ends[0], F_SETPIPE_SZ, wide);
    if (fork() == 0) _exit(dup2(ends[1], STDOUT_FILENO) < 0 || execvp(argv[3], argv + 3));
    close(ends[1]);
    pipes[rank] = (struct pollfd){.fd = ends[0], .events = POLLIN};
  }

  for (int left = ranks; left > 0 && poll(pipes, ranks, -1) > 0;) {
    for (struct pollfd* next = pipes; next < pipes + ranks; ++next) {
      if (next->revents == 0) continue;
      const ssize_t count = read(next->fd, buffer, wide);
      if (count > 0 && write(STDOUT_FILENO, buffer, count) != count) return 1;
      if (count > 0) continue;
      next->fd = -1;
      --left;
    }
  }
  int failed = 0;
  for (int status = 0; wait(&status) > 0;) failed |= status != 0;
  return failed;
}
