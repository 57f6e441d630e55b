"""An installed Muster, used by an ordinary user outside the checkout.

scripts/try-clone and scripts/try-bare-debian start from the source, which takes too long here.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.e2e.harness import need_program, program
from tests.kit.mpis import MPICH4, OPENMPI4, world_lines
from tests.kit.paths import ROOT, muster_binary

pytestmark = [pytest.mark.release_only, pytest.mark.xdist_group("install")]


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=200)


@pytest.fixture(scope="module")
def build():
    return muster_binary("dev", "release").parents[1]


@pytest.fixture(scope="module")
def shelf():
    """A folder that every user can read."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def packages(build, shelf):
    need_program("dpkg-shlibdeps")
    output_of("cpack", "--config", build / "CPackConfig.cmake", "-B", shelf / "packages")
    return shelf / "packages"


@pytest.fixture(scope="module", params=["moved", "deb", "tarball"])
def prefix(request, build, shelf):
    if request.param == "moved":
        output_of("cmake", "--install", build, "--prefix", shelf / "first")
        return (shelf / "first").rename(shelf / "moved here")
    packages = request.getfixturevalue("packages")
    if request.param == "deb":
        output_of("dpkg-deb", "--extract", *packages.glob("*.deb"), shelf / "deb")
        return shelf / "deb/usr"
    shutil.unpack_archive(*packages.glob("*.tar.gz"), shelf / "tarball")
    return next((shelf / "tarball").iterdir())


@pytest.mark.parametrize(
    ("launcher", "library"),
    [("bin/muster", OPENMPI4), ("libexec/muster/shims/mpiexec", MPICH4)],
    ids=["muster-openmpi", "mpiexec-mpich"],
)
def test_runs_an_mpi_job(prefix, user, launcher, library):
    result = user.run(prefix / launcher, "-n", 2, user.take(program("world", library)))
    assert (result.status, result.lines, result.err) == (0, world_lines(2), ""), result


def test_has_every_part_and_shadows_no_launcher(prefix):
    assert [path.name for path in (prefix / "bin").iterdir()] == ["muster"]
    for part in (
        "libexec/muster/shims/mpirun",
        "share/man/man1/muster.1*",
        "share/bash-completion/completions/muster",
        "share/doc/muster/copyright",
        "include/muster/*.hpp",
        "lib*/**/libmuster.so",
    ):
        assert any(path.exists() for path in prefix.glob(part)), part


def test_refers_to_neither_the_checkout_nor_its_first_place(prefix, shelf):
    for path in prefix.rglob("*"):
        if path.is_symlink():
            assert not path.readlink().is_absolute() and path.exists(), path
        elif path.is_file():
            content = path.read_bytes()
            if content.startswith(b"\x7fELF"):
                content = output_of("readelf", "--dynamic", path).encode()
            # A checkout may be called /muster, which is how many other paths go on.
            assert not re.search(rb"(?<![\w.}])" + re.escape(bytes(ROOT)) + b"/", content), path
            assert bytes(shelf) not in content, path


def test_a_plain_job_loads_no_library_but_libc(prefix, user):
    result = user.run(prefix / "bin/muster", "-n", 2, "true", env={"LD_DEBUG": "files"})
    loaded = set(re.findall(r"file=(\S+)", result.err))
    assert result.status == 0 and {name for name in loaded if "/" not in name} == {"libc.so.6"}


def test_the_deb_depends_on_no_mpi_or_pmix(packages):
    depends = output_of("dpkg-deb", "--field", *packages.glob("*.deb"), "Depends")
    assert "libc6" in depends and not re.search("mpi|pmi", depends)
