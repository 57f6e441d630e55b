// ping_pong BYTES TRIPS: prints the seconds that one message takes between ranks 0 and 1, in the
// best of ten rounds.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc != 3 || size != 2) MPI_Abort(MPI_COMM_WORLD, 2);
  const int bytes = atoi(argv[1]);
  const int trips = atoi(argv[2]);
  char* const data = malloc(bytes);
  memset(data, rank, bytes);

  double best = 0;
  for (int round = 0; round < 10; ++round) {
    const double start = MPI_Wtime();
    for (int trip = 0; trip < trips; ++trip) {
      if (rank == 0) MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(data, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    const double each = (MPI_Wtime() - start) / (2.0 * trips);
    if (round == 0 || each < best) best = each;
  }

  if (rank == 0) printf("%g\n", best);
  free(data);
  MPI_Finalize();
  return 0;
}
