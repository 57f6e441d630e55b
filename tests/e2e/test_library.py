"""libmuster, under every launcher. The checks themselves are in programs/library.cpp."""

import re
import socket
import subprocess

import pytest

from tests.e2e.harness import need, need_program
from tests.kit.mpis import MPIS
from tests.kit.paths import ROOT

OUTSIDE_PROJECT = """cmake_minimum_required(VERSION 3.25)
project(outside CXX)
find_package(muster 0.1 REQUIRED)
add_executable(ring {source})
target_link_libraries(ring PRIVATE muster::muster)
"""

# libpmix leaks, and the other launchers say nothing more about a build with sanitizers.
peers_only = pytest.mark.release_only


@pytest.fixture
def build(muster):
    return muster.path.parents[1]


@pytest.fixture
def library(build):
    path = build / "programs/library"
    need(path.exists(), "a build with MUSTER_TESTS, of the target library_programs")
    return path


@pytest.fixture(params=["muster", *(pytest.param(name, marks=peers_only) for name in MPIS)])
def launch(request, muster, alone):
    """Runs `launch(size, program, ...)` under each launcher, which has only loopback."""
    words, title = [muster.path], "Muster"
    if mpi := MPIS.get(request.param):
        need(mpi.installed, mpi.title)
        words, title = mpi.launcher, {"openmpi4": "ORTE", "openmpi5": "PMIx"}.get(mpi.name, "Hydra")
        # What these leave behind after a failure is not the library's.
        scratch = muster.cwd / "tmp"
        scratch.mkdir()
        muster.env["TMPDIR"] = str(scratch)

    def run(size, *command, flags=()):
        return muster.sandbox.run([*words, *flags, "-n", size, *command], timeout=60)

    run.name, run.title = request.param, title
    return run


def everyone(size, hosts, launcher):
    return [f"rank {rank} of {size} hosts {hosts} under {launcher}" for rank in range(size)]


def test_everything_under_each_launcher(muster, launch, library):
    result = launch(3, library, "everything")
    assert (result.status, result.lines) == (0, everyone(3, 1, launch.title)), result
    assert not list(muster.cwd.glob("tmp/muster-*"))


def test_everything_alone(sandbox, library):
    result = sandbox.run([library, "everything"])
    assert (result.status, result.lines) == (0, everyone(1, 1, "none")), result


@peers_only
def test_everything_over_musters_pmix(muster, library):
    result = muster.ok("--personality", "ompi", "-n", 2, library, "everything")
    assert result.lines == everyone(2, 1, "PMIx")


def test_everything_on_two_hosts(login, cluster, library):
    result = login.ok(*cluster.host_option(2, cluster.nodes[:2]), "-n", 3, library, "everything")
    assert result.lines == everyone(3, 2, "Muster")


def test_a_rank_that_leaves_or_fails_on_another_host(login, cluster, library):
    hosts = [*cluster.host_option(1, cluster.nodes[:3]), "-n", 3]
    assert login.ok(*hosts, library, "leaver", 1).lines == ["survived"] * 2
    result = login.run(*hosts, "--keep-going", library, "crash", "kill")
    assert (result.status, result.lines) == (137, ["told of 2"] * 2), result
    assert "library:" not in result.err, result


@peers_only
@pytest.mark.parametrize(
    ("mode", "title", "lacks"),
    [
        ("pmi2", "Slurm's PMI", ["spawn", "failures"]),
        ("pmix", "Slurm's PMIx", ["names", "spawn", "failures"]),
    ],
    ids=["pmi2", "pmix"],
)
def test_under_srun(slurm, library, mode, title, lacks):
    def srun(size, *scene):
        words = ["srun", f"--mpi={mode}", "-N", min(size, 2), "-n", size, library, *scene]
        # The nodes share /tmp, where each would make the same folder.
        return slurm.command(*words, env={"SLURM_PMIX_TMPDIR": "/run/local"}, timeout=60).finish()

    result = srun(3, "everything")
    assert (result.status, result.lines) == (0, everyone(3, 2, title)), result
    result = srun(1, "unsupported", *lacks)
    assert result.out.count("not supported by this launcher") == len(lacks), result
    if "names" not in lacks:
        assert srun(2, "names").lines == ["done"] * 2
    result = srun(2, "abort", 7)
    assert "aborted the job: the mesh has a hole" in result.err, result
    assert result.status == 7 or (mode, result.status) == ("pmi2", 137), result


@peers_only
def test_srun_without_pmi_says_what_to_pass(slurm, build):
    result = slurm.command("srun", "--mpi=none", "-n", 2, build / "examples/ring").finish()
    assert (result.status, result.out) == (1, "") and "--mpi=pmi2" in result.err, result


def test_collectives_over_two_levels_of_the_tree(muster, library):
    assert muster.ok("-n", 20, library, "wide").lines == ["done"] * 20


def test_app_numbers(launch, library):
    result = launch(1, library, "place", ":", "-n", 2, library, "place")
    assert [line[:10] for line in result.lines] == ["app 0 of 3", *["app 1 of 3"] * 2], result


def test_locality_follows_the_binding(muster, library, cpus, cores):
    need(cores > 1, "two cores")
    together = muster.ok("-n", 2, "taskset", "-c", min(cpus), library, "place")
    assert together.lines == ["app 0 of 2 locality 0"] * 2
    first, second = muster.ok("-n", 2, "--bind-to", "core", library, "place").lines
    assert first == second and re.fullmatch("app 0 of 2 locality [1-4]", first)


@pytest.mark.parametrize("size", [1, 4])
def test_the_ring_example(muster, build, size):
    result = muster.ok("-n", size, build / "examples/ring")
    assert (result.out, result.err) == (f"ring of {size} complete\n", "")


def test_the_other_examples(muster, build):
    workers = muster.ok("-n", 3, build / "examples/workers")
    assert workers.out == "the squares up to 100 add up to 338350\n"
    neighbours = muster.ok("-n", 2, build / "examples/neighbours")
    assert re.fullmatch(r"rank 1 is pid \d+ on \S+: use shared memory\n", neighbours.out)


def test_abort_brings_its_status_and_message(launch, library):
    result = launch(3, library, "abort", 7)
    assert result.status == 7 and "rank 2 aborted the job: the mesh has a hole" in result.err, (
        result
    )
    assert launch.name != "muster" or "MPI_Abort" not in result.err


@pytest.mark.parametrize("status", [0, 256])
def test_abort_never_looks_like_success(muster, library, status):
    assert muster.run("-n", 2, library, "abort", status).status == 1
    assert muster.sandbox.run([library, "abort", status]).status == 1


def test_nothing_waits_for_a_rank_that_has_left(launch, library):
    result = launch(3, library, "leaver", 1)
    assert (result.status, result.lines) == (0, ["survived"] * 2), result


@pytest.mark.parametrize("gone", [0, 1, 18])
def test_all_ranks_learn_of_a_missing_root_branch_or_leaf(muster, library, gone):
    assert muster.ok("-n", 19, library, "leaver", gone).lines == ["survived"] * 18


@pytest.mark.release_only  # UBSan needs descriptors of its own.
def test_a_rank_with_many_peers_raises_its_descriptor_limit_or_says_so(muster, library):
    def under(limit):
        script = f'[ $MUSTER_RANK != 0 ] || ulimit {limit} 24; exec "$0" gather'
        return muster.run("-n", 30, "bash", "-c", script, library)

    assert under("-Sn").out == "heard 29\n"
    result = under("-n")
    assert result.status == 1 and "ulimit -n" in result.err, result


def test_messages_outlive_their_sender(muster, library):
    assert muster.ok("-n", 5, library, "last-words").lines == ["bye"] * 4


def test_notice_of_a_failed_rank(launch, library):
    if launch.title == "ORTE":
        assert "not supported" in launch(1, library, "unsupported", "failures").out
        return
    # Hydra ends the job when a signal kills a rank, whatever it was told.
    end, *flags = {
        "Muster": ["kill", "--keep-going"],
        "PMIx": ["kill", "--with-ft", "ulfm"],
        "Hydra": ["exit", "-disable-auto-cleanup"],
    }[launch.title]
    result = launch(3, library, "crash", end, flags=flags)
    assert [line for line in result.lines if "told" in line] == ["told of 2"] * 2, result
    assert "library:" not in result.err, result


def test_early_messages_are_held_within_a_bound(muster, library):
    assert muster.ok("-n", 3, library, "flood").out == "behind\n"


def test_collectives_that_do_not_match_are_an_error_at_every_rank(muster, library):
    lines = muster.ok("-n", 3, library, "mismatch").lines
    assert len(lines) == 3 and all("is in another collective" in line for line in lines)


def test_names(launch, library):
    result = launch(2, library, "names")
    assert (result.status, result.lines) == (0, ["done"] * 2), result


def test_spawned_ranks_find_their_parent(launch, library):
    result = launch(1, library, "spawn")
    assert (result.status, result.lines) == (0, ["a child of 2"] * 2), result


def test_alone_there_are_no_names_spawn_or_notices(sandbox, library):
    result = sandbox.run([library, "unsupported", "names", "spawn", "failures"])
    assert result.status == 0 and result.out.count("not supported by this launcher") == 3, result


def test_a_process_joins_once(muster, library):
    assert muster.ok("-n", 1, library, "twice").out == "a process can join its job only once\n"


def test_a_rank_runs_one_program_after_another(muster, build):
    result = muster.ok("-n", 3, "sh", "-c", '"$0" && "$0"', build / "examples/ring")
    assert result.out == "ring of 3 complete\n" * 2


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({"SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": 0}, "--mpi=pmi2"),
        ({"SLURM_PROCID": 1, "SLURM_NTASKS": 2}, "--mpi=pmi2"),
        ({"PMI_FD": 99, "PMI_RANK": 0, "PMI_SIZE": 2}, "PMI_FD=99 is not an open socket"),
        ({"PMI_PORT": "localhost:1", "PMI_ID": 0}, "without -pmi-port"),
        ({"OMPI_COMM_WORLD_SIZE": 2}, "unset OMPI_COMM_WORLD_SIZE"),
        ({"MUSTER_RANK": 1}, "unset MUSTER_RANK"),
        pytest.param({"PMIX_NAMESPACE": "gone@1", "PMIX_RANK": 0}, "PMIx server", marks=peers_only),
    ],
)
def test_a_launcher_out_of_reach_is_no_job_of_one(sandbox, build, env, advice, alone):
    result = sandbox.run([build / "examples/ring"], env=env)
    assert (result.status, result.out) == (1, ""), result
    assert "cannot reach the launcher" in result.err and advice in result.err, result


def test_a_batch_script_is_no_launcher(sandbox, build):
    env = {"SLURM_JOB_ID": 7, "SLURM_NTASKS": 4, "SLURM_PROCID": 0}
    assert sandbox.run([build / "examples/ring"], env=env).out == "ring of 1 complete\n"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"", "has closed PMI_FD"),
        (b"hello there\n", "sent a line without cmd="),
        (b"cmd=x rc=1\n", "refused init"),
    ],
)
def test_a_broken_launcher_is_one_clear_error(sandbox, build, answer, cause):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(answer)
        ours.shutdown(socket.SHUT_WR)
        env = {"PMI_FD": theirs.fileno(), "PMI_RANK": 0, "PMI_SIZE": 2}
        result = sandbox.run([build / "examples/ring"], env=env, pass_fds=[theirs.fileno()])
    assert result.status == 1 and result.err.startswith(f"ring: the launcher {cause}"), result


@pytest.mark.release_only
def test_exports_only_its_interface_and_loads_little(build):
    path = build / "lib/libmuster.so"
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", "-j", path], text=True)
    own = r"(.* for )?muster::(Runtime|RuntimeError|Receive|Conduit)\b.*"
    assert "muster::Runtime::barrier()" in symbols
    assert [line for line in symbols.splitlines() if not re.fullmatch(own, line)] == []
    needed = subprocess.check_output(["readelf", "--dynamic", path], text=True)
    assert not re.search("hwloc|udev|pmix|ssl|fmt", needed)


@pytest.mark.release_only
def test_a_project_outside_builds_against_the_installed_library(muster, build):
    need_program("pkg-config")
    source = ROOT / "examples/ring/ring.cpp"
    muster.write("outside/CMakeLists.txt", OUTSIDE_PROJECT.format(source=source))
    script = f"""set -e
        cmake --install {build} --prefix first >&2
        mv first moved
        cmake -S outside -B outside/build -DCMAKE_PREFIX_PATH=$PWD/moved >&2
        cmake --build outside/build >&2
        moved/bin/muster -n 2 outside/build/ring
        export PKG_CONFIG_PATH=$(dirname $(find $PWD/moved -name muster.pc))
        g++ -std=c++20 -Wall -Wextra -pedantic -Werror {source} $(pkg-config --cflags --libs muster)
        LD_LIBRARY_PATH=$(pkg-config --variable=libdir muster) moved/bin/muster -n 3 ./a.out"""
    result = muster.shell(script, timeout=200)
    assert (result.status, result.out) == (0, "ring of 2 complete\nring of 3 complete\n"), result
