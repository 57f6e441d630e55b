// deadlock [sleep]: rank 2 waits for a message while the others wait for it in a barrier.
// With an argument they all sleep instead, and leave the cores to others.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static volatile int asleep;

__attribute__((noinline)) static void stray(void) {
  int value = 0;
  while (asleep) pause();
  MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  puts("stray went on");
}

__attribute__((noinline)) static void gather(void) {
  while (asleep) pause();
  MPI_Barrier(MPI_COMM_WORLD);
  puts("gather went on");
}

int main(int argc, char** argv) {
  int rank = 0;
  asleep = argc > 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  puts("ready");
  fflush(stdout);
  if (rank == 2) {
    stray();
  } else {
    gather();
  }
  MPI_Finalize();
  return 0;
}
