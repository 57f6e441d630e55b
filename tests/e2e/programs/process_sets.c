// Uses MPI Sessions only. For the world and each named process set that it is in, a rank prints
// "SET: rank R of N sum S", from a communicator made of that set.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void meet(MPI_Session session, const char* set) {
  MPI_Group group;
  MPI_Comm comm;
  int rank = 0, size = 0, sum = 0;
  MPI_Group_from_session_pset(session, set, &group);
  MPI_Group_rank(group, &rank);
  MPI_Group_size(group, &size);
  if (rank != MPI_UNDEFINED) {
    MPI_Comm_create_from_group(group, set, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    printf("%s: rank %d of %d sum %d\n", set, rank, size, sum);
    MPI_Comm_free(&comm);
  }
  MPI_Group_free(&group);
}

int main(void) {
  MPI_Session session;
  int count = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  meet(session, "mpi://WORLD");
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
  for (int index = 0; index < count; ++index) {
    char set[MPI_MAX_PSET_NAME_LEN];
    int length = sizeof set;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, index, &length, set);
    if (strstr(set, "://") == NULL) meet(session, set);
  }
  return MPI_Session_finalize(&session);
}
