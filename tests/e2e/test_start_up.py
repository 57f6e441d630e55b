"""The settings that speed up an MPI's start."""

import os
import re

import pytest

from tests.e2e.harness import need, program, with_mpis
from tests.e2e.scripts import sh
from tests.kit.mpis import world_lines

FOR_FABRICS = [
    "OMPI_MCA_pml",
    "OMPI_MCA_mtl",
    "OMPI_MCA_btl",
    "FI_PROVIDER",
    "UCX_MEM_EVENTS",
    "HWLOC_XMLFILE",
]
FOR_GPUS = ["OMPI_MCA_pml", "UCX_MEM_EVENTS", "HWLOC_XMLFILE", "HWLOC_PLUGINS_BLACKLIST"]
ALL = sorted({*FOR_FABRICS, *FOR_GPUS, "OMPI_MCA_shmem"})
ON_A_PLAIN_HOST = {
    "openmpi4": {"OMPI_MCA_mtl", "OMPI_MCA_btl", "OMPI_MCA_shmem"},
    "openmpi5": {"OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_btl", "OMPI_MCA_shmem"},
    "mpich4": {"HWLOC_XMLFILE"},
    "mpich5": {"FI_PROVIDER"},
}


@pytest.fixture
def launch(muster):
    """Launches one rank on a host that has only the devices named, and returns what it prints."""
    isolate = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    need(muster.sandbox.run([*isolate, "true"]).status == 0, "mount namespaces")
    script = """set -e
        mkdir -p dev; mount -t tmpfs none dev; mkdir dev/shm; mount --bind /dev/shm dev/shm
        for name in null urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
        mount --rbind dev /dev; mount -t tmpfs none /sys/class
        for path in $DEVICES; do mkdir -p $path; done
        exec muster -n 1 "$@" """

    def run(*words, devices="", env=None):
        env = {"DEVICES": devices, **(env or {})}
        result = muster.sandbox.run([*isolate, *sh(script), "sh", *words], env=env)
        assert result.status == 0, result
        return result

    return run


def variables(result):
    pairs = (line.partition("=") for line in result.lines)
    return {name: value for name, _, value in pairs if name in ALL}


def expected_for(mpi):
    return ON_A_PLAIN_HOST[mpi.name] | {"UCX_MEM_EVENTS", "HWLOC_PLUGINS_BLACKLIST"}


def test_each_mpi_gets_its_own_settings(launch, mpi):
    shows = program("settings", mpi)
    result = launch("--verbose", shows)
    assert variables(result).keys() == expected_for(mpi)
    for name, value in variables(result).items():
        assert f"set {name}={value}: " in result.err
    assert variables(launch("--no-tune", shows)) == {}


@pytest.mark.parametrize(
    ("device", "concerned"),
    [("/sys/class/infiniband/mlx5_0", FOR_FABRICS), ("/dev/nvidia0", FOR_GPUS)],
    ids=["fabric", "gpu"],
)
def test_a_host_with_devices_keeps_their_probes(launch, mpi, device, concerned):
    result = launch("--verbose", program("settings", mpi), devices=device)
    assert variables(result).keys() == expected_for(mpi) - set(concerned)
    assert f"alone: this host has {device}" in result.err


@with_mpis("openmpi5")
def test_programs_are_found_behind_wrappers(muster, launch, mpi):
    app = muster.write("bin/app", program("settings", mpi).read_bytes(), executable=True)
    beside = muster.write(
        "bin/run", '#!/bin/sh\nexec "$(dirname "$0")/app" "$@"\n', executable=True
    )
    for command in (
        ["env", "A=1", "nice", app],
        [beside],
        sh("cd bin && ./app"),
        [*sh('exec $APP "$@"'), "sh"],
    ):
        assert variables(launch(*command, env={"APP": app})).keys() == expected_for(mpi), command


@with_mpis("openmpi", "mpich5")
def test_mpi4py_is_found_behind_python(muster, launch, mpi):
    code = "import os; print(*os.environ, sep=chr(10))"
    script = muster.write("app", f"#!{mpi.python}\n{code}\n", executable=True)
    assert variables(launch(mpi.python, "-c", code)).keys() == expected_for(mpi)
    assert variables(launch(script)).keys() == expected_for(mpi)


def test_other_programs_get_none(launch):
    assert variables(launch("env")) == {}


@with_mpis("openmpi4")
def test_a_script_that_sets_things_up_is_left_alone(muster, launch, mpi):
    muster.write("setup.sh", "")
    shows = program("settings", mpi)
    for prelude in (". ./setup.sh;", "OMPI_MCA_osc=sm", "HOME=/nowhere"):
        result = launch("--verbose", *sh(f"{prelude} {shows}"))
        assert (variables(result), "left everything alone" in result.err) == ({}, True)


@with_mpis("openmpi4")
def test_a_launch_inside_a_rank_does_not_inherit_them(launch, mpi):
    inner = ["muster", "--no-tune", "-n", 1, program("settings", mpi)]
    assert variables(launch(*inner, env={"OMPI_MCA_btl": "^x"})) == {"OMPI_MCA_btl": "^x"}


@with_mpis("openmpi")
@pytest.mark.parametrize("whose", ["variable", "user", "site"])
def test_an_mca_choice_survives(muster, launch, mpi, whose):
    def btl(choice):
        env = {}
        if whose == "variable":
            env["OMPI_MCA_btl"] = choice
        elif whose == "user":
            muster.write("home/.openmpi/mca-params.conf", f"btl = {choice}\n")
            env["HOME"] = muster.cwd / "home"
        else:
            muster.write("etc/openmpi-mca-params.conf", f"btl = {choice}\n")
            env["OPAL_SYSCONFDIR"] = muster.cwd / "etc"
        return variables(launch(program("settings", mpi), env=env)).get("OMPI_MCA_btl")

    assert btl("^portals4") == "^ofi,openib,portals4,uct,usnic"
    assert btl("self,ofi") == ("self,ofi" if whose == "variable" else None)


@with_mpis("openmpi")
def test_the_library_obeys_the_users_file(muster, mpi, alone):
    shared = muster.cwd / "shared"
    shared.mkdir()
    files = "".join(f"btl_{name}_backing_directory = {shared}\n" for name in ("sm", "vader"))
    muster.write(
        "home/.openmpi/mca-params.conf", f"btl = ^uct,tcp,ofi\nbtl_base_verbose = 20\n{files}"
    )
    before = shared.stat().st_mtime_ns
    result = muster.ok("-n", 2, program("world", mpi), env={"HOME": muster.cwd / "home"})
    assert set(world_lines(2)) <= set(result.lines)
    assert "component self" in result.err and "component tcp" not in result.err
    assert shared.stat().st_mtime_ns > before


@pytest.mark.release_only
@with_mpis("openmpi")
def test_open_mpi_ends_up_on_the_same_transport(muster, mpi):
    def chosen(*options):
        talkative = ["--mca", "pml_base_verbose", 10, "--mca", "btl_base_verbose", 100]
        err = muster.ok(*options, *talkative, "-n", 2, program("world", mpi)).err
        return {*re.findall(r"select: component (\w+) selected|Using (\w+) btl for send", err)}

    assert chosen() == chosen("--no-tune") != set()
