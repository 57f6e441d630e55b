// Prints its environment. It links the MPI, but does not start it.
#include <mpi.h>
#include <stdio.h>

extern char** environ;

int main(void) {
  int started = 0;
  for (char** variable = environ; *variable; ++variable) puts(*variable);
  return MPI_Initialized(&started);
}
