// Spawns one copy of itself and disconnects from it, as often as the first argument says, and
// prints the mean seconds of a cycle. Given a second number, it also prints "pause" after so many
// cycles each time, and waits for a line on stdin.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Comm other;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
  }
  const int cycles = atoi(argv[1]);
  const double start = MPI_Wtime();
  for (int cycle = 1; cycle <= cycles; ++cycle) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&other);
    if (argc > 2 && cycle % atoi(argv[2]) == 0) {
      puts("pause");
      fflush(stdout);
      getchar();
    }
  }
  printf("%.6f\n", (MPI_Wtime() - start) / cycles);
  return MPI_Finalize();
}
