// spawn_loop -n COUNT PROGRAM [ARGUMENT...]: the least that a launcher could do.
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char** environ;

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  for (int left = atoi(argv[2]); left > 0; --left) {
    pid_t pid = 0;
    if (posix_spawnp(&pid, argv[3], NULL, NULL, argv + 3, environ) != 0) return 1;
  }
  int failed = 0;
  for (int status = 0; wait(&status) > 0;) failed |= status != 0;
  return failed;
}
