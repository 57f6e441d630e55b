// Prints whether Open MPI gives up the processor while it waits: 1 or 0.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int unused = 0;
  int index = 0;
  int value = 0;
  MPI_T_cvar_handle handle;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &unused);
  MPI_Init(&argc, &argv);
  if (MPI_T_cvar_get_index("mpi_yield_when_idle", &index) != MPI_SUCCESS) return 1;
  MPI_T_cvar_handle_alloc(index, NULL, &handle, &unused);
  MPI_T_cvar_read(handle, &value);
  printf("%d\n", value);
  MPI_T_cvar_handle_free(&handle);
  MPI_T_finalize();
  MPI_Finalize();
  return 0;
}
