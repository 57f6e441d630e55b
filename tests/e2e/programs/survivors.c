// The last rank dies, as the argument says: "kill", "host" (it kills its agent) or "abort". The
// others shrink the world and spawn a replacement, or as many as a second argument says, and all
// print "whole again with N".
#include <mpi.h>
// This one must come second.
#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static MPI_Comm recover(char** argv) {
  int rank = 0, size = 0;
  MPI_Comm shrunk, children;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == size - 1) {
    // Once the others have left the barrier.
    for (int other = 0; other < rank; ++other) {
      MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (strcmp(argv[1], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 6);
    kill(strcmp(argv[1], "host") == 0 ? getppid() : getpid(), SIGKILL);
    pause();
  }
  int class = 0;
  MPI_Send(NULL, 0, MPI_INT, size - 1, 0, MPI_COMM_WORLD);
  MPI_Error_class(MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                  &class);
  if (class != MPIX_ERR_PROC_FAILED) MPI_Abort(MPI_COMM_WORLD, 1);
  MPIX_Comm_shrink(MPI_COMM_WORLD, &shrunk);
  MPI_Comm_set_errhandler(shrunk, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, argv[2] ? atoi(argv[2]) : 1, MPI_INFO_NULL, 0, shrunk,
                 &children, MPI_ERRCODES_IGNORE);
  return children;
}

int main(int argc, char** argv) {
  MPI_Comm both, whole;
  int one = 1, count = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&both);
  const int replacement = both != MPI_COMM_NULL;
  if (!replacement) both = recover(argv);
  MPI_Intercomm_merge(both, replacement, &whole);
  MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, whole);
  printf("whole again with %d\n", count);
  MPI_Comm_free(&whole);
  MPI_Comm_disconnect(&both);
  MPI_Finalize();
  return 0;
}
