// Usage: log_in SHELL HOST... COMMAND
// Runs `SHELL HOST COMMAND` for all the hosts at once, and waits: the least that a launcher can do.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ;

int main(int argc, char** argv) {
  int failed = 0;
  for (int host = 2; host < argc - 1; ++host) {
    char* words[] = {argv[1], argv[host], argv[argc - 1], NULL};
    failed |= posix_spawnp(NULL, argv[1], NULL, NULL, words, environ);
  }
  for (int status = 0; wait(&status) > 0;) failed |= status;
  return failed != 0;
}
