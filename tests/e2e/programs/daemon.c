// daemon WHAT: leaves a process behind in a session of its own, and prints its pid. As the rank
// exits, that process is busy with "exec", or its parent is halfway through its "exit".
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int ready[2];

static void* exit_slowly(void* main_thread) {
  pthread_join((pthread_t)main_thread, NULL);
  usleep(10000);
  close(ready[1]);
  usleep(50000);
  _exit(0);
}

int main(int argc, char** argv) {
  if (argc > 2) return execv(argv[0], argv);
  if (pipe(ready) != 0) return 1;
  if (fork() != 0) {
    char nothing = 0;
    close(ready[1]);
    return (int)read(ready[0], &nothing, 1);
  }
  setsid();
  const pid_t left = fork();
  if (left == 0) {
    close(ready[1]);
    if (strcmp(argv[1], "exec") == 0) execl(argv[0], argv[0], "exec", "again", (char*)NULL);
    return pause();
  }
  dprintf(STDOUT_FILENO, "%d\n", left);
  if (strcmp(argv[1], "exec") == 0) return 0;
  pthread_t other;
  pthread_create(&other, NULL, exit_slowly, (void*)pthread_self());
  pthread_exit(NULL);
}
