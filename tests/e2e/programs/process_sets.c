// Uses MPI Sessions only. Each rank prints "mpi://WORLD: rank R of N sum S", from a communicator
// made of that process set. Given an argument, the odd ranks then do the same by themselves, as
// "odd".
#include <mpi.h>
#include <stdio.h>

static void meet(MPI_Group group, const char* name) {
  MPI_Comm comm;
  int rank = 0, size = 0, sum = 0;
  MPI_Group_rank(group, &rank);
  MPI_Group_size(group, &size);
  if (rank == MPI_UNDEFINED) return;
  MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
  printf("%s: rank %d of %d sum %d\n", name, rank, size, sum);
  MPI_Comm_free(&comm);
}

int main(int argc, char** argv) {
  MPI_Session session;
  MPI_Group world, odd;
  int size = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
  meet(world, "mpi://WORLD");
  if (argc > 1) {
    MPI_Group_size(world, &size);
    MPI_Group_range_incl(world, 1, (int[][3]){{1, size - 1, 2}}, &odd);
    meet(odd, "odd");
    MPI_Group_free(&odd);
  }
  MPI_Group_free(&world);
  return MPI_Session_finalize(&session);
}
