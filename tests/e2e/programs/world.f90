! world.c in Fortran. mpif.h, unlike the mpi module, does not depend on the compiler's version.
program world
  implicit none
  include 'mpif.h'
  integer :: rank, ranks, total, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  print '(a,i0,a,i0,a,i0)', 'rank ', rank, ' of ', ranks, ' sum ', total
  call MPI_Finalize(error)
end program
