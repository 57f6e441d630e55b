// mishap WHAT [CODE [busy]]: an MPI program in which something befalls rank 1. The others sleep,
// or are busy with messages to it, and so may miss it by themselves.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char* const what = argv[1];
  const int code = argc > 2 ? atoi(argv[2]) : 0;
  const int busy = argc > 3;
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int round = 0; round < (busy ? 5 : 1); ++round) MPI_Barrier(MPI_COMM_WORLD);

  if (rank == 1 && strcmp(what, "abort") == 0) {
    fputs("last words\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, code);
  }
  if (rank == 1 && strcmp(what, "exit") == 0) exit(code);
  if (rank == 1 && strcmp(what, "kill") == 0) raise(SIGKILL);
  if (rank == 1 && strcmp(what, "kill-agent") == 0) kill(getppid(), SIGKILL);
  if (strcmp(what, "hang") == 0) {
    puts("ready");
    fflush(stdout);
  }
  if (strcmp(what, "fail-after-finalize") != 0) {
    for (;;) busy ? MPI_Barrier(MPI_COMM_WORLD) : pause();
  }

  MPI_Finalize();
  if (rank == 1) return code;
  usleep(300000);
  puts("carried on");
  return 0;
}
