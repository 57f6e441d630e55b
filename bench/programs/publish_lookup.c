// publish_lookup COUNT: publishes and looks up that many names, and prints the seconds for each.
// One more goes first, untimed: some launchers connect to their server then, and others earlier.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  const int count = atoi(argv[1]);
  char name[32], port[MPI_MAX_PORT_NAME];
  MPI_Init(&argc, &argv);
  double spent = 0;
  for (int index = 0; index <= count; ++index) {
    snprintf(name, sizeof name, "name%d", index);
    const double start = MPI_Wtime();
    MPI_Publish_name(name, MPI_INFO_NULL, name);
    MPI_Lookup_name(name, MPI_INFO_NULL, port);
    if (index > 0) spent += MPI_Wtime() - start;
    if (strcmp(port, name) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Unpublish_name(name, MPI_INFO_NULL, name);
  }
  printf("%g\n", spent / count);
  return MPI_Finalize();
}
