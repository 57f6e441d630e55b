"""world.c for mpi4py."""

import os

from mpi4py import MPI

world = MPI.COMM_WORLD
total = world.allreduce(world.rank)
os.write(1, f"rank {world.rank} of {world.size} sum {total}\n".encode())
