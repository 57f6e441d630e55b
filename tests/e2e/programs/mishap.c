// mishap WHAT [CODE]: an MPI program in which something befalls rank 1.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char* const what = argv[1];
  const int code = argc > 2 ? atoi(argv[2]) : 0;
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);

  if (rank == 1 && strcmp(what, "abort") == 0) {
    fputs("last words\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, code);
  }
  if (rank == 1 && strcmp(what, "exit") == 0) exit(code);
  if (rank == 1 && strcmp(what, "kill") == 0) raise(SIGKILL);
  if (strcmp(what, "hang") == 0) {
    puts("ready");
    fflush(stdout);
  }
  if (strcmp(what, "fail-after-finalize") != 0) {
    for (;;) pause();
  }

  MPI_Finalize();
  if (rank == 1) return code;
  usleep(300000);
  puts("carried on");
  return 0;
}
