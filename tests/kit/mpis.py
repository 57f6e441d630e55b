"""The MPI libraries that Muster is tested and timed with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tests.kit.compiler import compile_program
from tests.kit.paths import CACHE

# conda-forge's wrappers would look for conda-forge's compilers.
_SYSTEM_COMPILERS = {
    "OMPI_CC": "gcc",
    "OMPI_FC": "gfortran",
    "MPICH_CC": "gcc",
    "MPICH_FC": "gfortran",
}


@dataclass(frozen=True)
class Mpi:
    name: str
    title: str
    family: Literal["openmpi", "mpich"]
    prefix: Path
    suffix: str  # Debian tells its MPIs' tools apart by this
    launcher_title: str
    launcher_flags: tuple[str, ...]  # to run as root, and with more ranks than cores
    has_mpi4py: bool = True

    def tool(self, name: str) -> Path:
        return self.prefix / "bin" / (name + self.suffix)

    @property
    def installed(self) -> bool:
        return self.tool("mpicc").exists()

    @property
    def from_conda(self) -> bool:
        return not self.suffix

    @property
    def launcher(self) -> list[str]:
        """The command line of this MPI's own launcher, up to -n."""
        return [str(self.tool("mpiexec")), *self.launcher_flags]

    @property
    def python(self) -> Path:
        """The interpreter whose mpi4py uses this MPI, if has_mpi4py."""
        return self.prefix / "bin/python3"

    def compile(self, source: Path, flags: Sequence[str] = ()) -> Path:
        """Builds a C or Fortran 90 program."""
        wrapper = self.tool("mpif90" if source.suffix == ".f90" else "mpicc")
        rpath = [f"-Wl,-rpath,{self.prefix}/lib"] if self.from_conda else []
        return compile_program(source, [*flags, *rpath], wrapper, _SYSTEM_COMPILERS)


_USR = Path("/usr")
_PERMISSIVE = ("--allow-run-as-root", "--oversubscribe")

OPENMPI4 = Mpi("openmpi4", "Open MPI 4", "openmpi", _USR, ".openmpi", "ORTE", _PERMISSIVE)
OPENMPI5 = Mpi("openmpi5", "Open MPI 5", "openmpi", CACHE / "openmpi5", "", "PRRTE", _PERMISSIVE)
MPICH4 = Mpi("mpich4", "MPICH 4", "mpich", _USR, ".mpich", "Hydra 4", (), has_mpi4py=False)
MPICH5 = Mpi("mpich5", "MPICH 5", "mpich", CACHE / "mpich5", "", "Hydra 5", ())

MPIS = {mpi.name: mpi for mpi in (OPENMPI4, OPENMPI5, MPICH4, MPICH5)}


def world_lines(size: int) -> list[str]:
    """What the test programs called "world" print on `size` ranks, sorted."""
    return sorted(f"rank {rank} of {size} sum {sum(range(size))}" for rank in range(size))


def group_lines(hosts: Sequence[str]) -> list[str]:
    """What the program "groups" prints, sorted, given the host of each rank."""
    size = len(hosts)
    return sorted(
        f"rank {rank} of {size} sum {sum(range(size))} on {host} with {hosts.count(host)}"
        for rank, host in enumerate(hosts)
    )
