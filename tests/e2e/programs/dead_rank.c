// The last rank dies, or with an argument aborts. The others wait until MPICH tells them, and then
// carry on among themselves.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank = 0, size = 0, count = 0, first = 0, dead = 0, sum = 0;
  MPI_Group world, failed;
  MPI_Comm living;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, rank == size - 1, rank, &living);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == size - 1) argc > 1 ? MPI_Abort(MPI_COMM_WORLD, 6) : raise(SIGKILL);

  while (count == 0) {
    usleep(10000);
    MPIX_Comm_get_failed(MPI_COMM_WORLD, &failed);
    MPI_Group_size(failed, &count);
  }
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_translate_ranks(failed, 1, &first, world, &dead);
  MPI_Allreduce(&count, &sum, 1, MPI_INT, MPI_SUM, living);
  printf("%d go on without rank %d\n", sum, dead);
  fflush(stdout);
  return MPI_Finalize();
}
