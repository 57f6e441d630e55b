"""Adds up squares on mpi4py's pool of workers, which it spawns unless it was given some."""

from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor(2) as pool:
        print(sum(pool.map(pow, range(10), [2] * 10)), "from", pool.num_workers, "workers")
