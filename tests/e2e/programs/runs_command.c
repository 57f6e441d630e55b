// runs_command COMMAND: an MPI program whose rank 0 runs a shell command between init and finalize.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int status = rank == 0 ? system(argv[1]) : 0;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return status != 0;
}
