// Prints "ready", then "RANK got NUMBER" for each signal that comes, until a file "done" appears.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < sizeof caught / sizeof *caught; ++i) sigaddset(&set, caught[i]);
  sigprocmask(SIG_BLOCK, &set, NULL);

  setlinebuf(stdout);
  puts("ready");
  const struct timespec moment = {.tv_nsec = 10000000};
  for (;;) {
    const int number = sigtimedwait(&set, NULL, &moment);
    if (number > 0) {
      printf("%s got %d\n", getenv("MUSTER_RANK"), number);
    } else if (access("done", F_OK) == 0) {
      return 0;
    }
  }
}
