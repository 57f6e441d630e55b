// Prints "rank R of N sum S on HOST with K", where K ranks share its memory. With an argument, it
// then waits to be killed.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

// Over TCP, MPICH 4.0's MPI_Finalize hangs under any launcher if a rank needs an acknowledgement
// from one that has stopped listening. It can't if all have talked to all, and have left MPI, by
// then.
static void line_up(int rank, int size) {
  int in = 0;
  char name[32];
  for (int step = 1; step < size; ++step) {
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + step) % size, 0, &in, 1, MPI_INT,
                 (rank + size - step) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  snprintf(name, sizeof name, "left%d", rank);
  fclose(fopen(name, "w"));
  for (int other = 0; other < size; ++other) {
    snprintf(name, sizeof name, "left%d", other);
    while (access(name, F_OK) != 0) usleep(5000);
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  int sum = 0;
  int neighbours = 0;
  char host[256] = "";
  MPI_Comm shared;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
  MPI_Comm_size(shared, &neighbours);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  gethostname(host, sizeof host - 1);
  printf("rank %d of %d sum %d on %s with %d\n", rank, size, sum, host, neighbours);
  fflush(stdout);
  if (argc > 1) sleep(600);
  MPI_Comm_free(&shared);
  line_up(rank, size);
  MPI_Finalize();
  return 0;
}
