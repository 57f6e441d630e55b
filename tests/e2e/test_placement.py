"""Plans on stored topologies, against Open MPI's own launchers; and bindings on this host."""

import os
import re
import shlex
import sys

import pytest

from tests.e2e.harness import need, wait_until
from tests.kit.mpis import OPENMPI4, OPENMPI5
from tests.kit.paths import ROOT

TOPOLOGIES = ROOT / "tests/data/topologies"
SHOW_CPUS = ("sh", "-c", "echo $MUSTER_RANK $(grep Cpus_allowed_list /proc/self/status | cut -f2)")


def dry_run(muster, topology, options, **keywords):
    words = ["--topology", TOPOLOGIES / f"{topology}.xml", "--json", *shlex.split(options), "true"]
    return muster.json(*words, **keywords)


def our_places(muster, topology, options):
    """By rank: the host, and the cores or None."""
    ranks = dry_run(muster, topology, options)["ranks"]
    return [(rank["host"], rank["cores"] if rank["bound"] else None) for rank in ranks]


def orte_cores(binding):
    return sorted(map(int, re.findall(r"core (\d+)\[", binding))) or None


def prrte_cores(binding, topology):
    """PRRTE shows the kernel's CPU numbers."""
    core_of = {"smt": lambda cpu: cpu % 8, "partial": lambda cpu: cpu - 2}.get(topology, int)
    cores = set()
    for numbers in re.findall(r"\[(?:core|hwt):L?([-\d,]+)\]", binding):
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", numbers):
            cores |= {core_of(cpu) for cpu in range(int(first), int(last or first) + 1)}
    return sorted(cores) or None


def their_places(muster, library, topology, options):
    """Neither launcher starts anything, and `alone` keeps them from looking up the hosts."""
    need(library.installed, library.title)
    path = TOPOLOGIES / f"{topology}.xml"
    if library is OPENMPI4:
        offline = ["--novm", "--do-not-resolve", "--do-not-launch", "--display-map"]
    else:
        offline = ["--prtemca", "hwloc_use_topo_file", path, "--runtime-options", "donotlaunch"]
        offline += ["--display", "map"]
    scratch = muster.cwd / "scratch"
    scratch.mkdir(exist_ok=True)
    words = [library.tool("mpirun"), "--allow-run-as-root", *offline, *shlex.split(options), "true"]
    result = muster.sandbox.run(words, env={"HWLOC_XMLFILE": path, "TMPDIR": scratch})
    places = {}
    for host, lines in re.findall(r"Data for node: (\S+).*\n((?:.*Process rank.*\n)+)", result.out):
        for rank, binding in re.findall(r"Process rank: (\d+) Bound: (.*)", lines):
            cores = orte_cores(binding) if library is OPENMPI4 else prrte_cores(binding, topology)
            places[int(rank)] = host, cores
    assert places, result
    return [places[rank] for rank in range(len(places))]


# The topology, the slots of each of the hosts a and b, the options, and whose plan is the same.
COMPARISONS = [
    ("two_sockets", 8, "-n 10 --map-by core --bind-to core", "45"),
    ("two_sockets", 8, "-n 10 --map-by slot --bind-to core", "45"),
    ("two_sockets", 8, "-n 6 --map-by node --bind-to core", "45"),
    ("two_sockets", 8, "-n 6 --map-by slot --bind-to none", "45"),
    ("two_sockets", 8, "-n 10 --map-by socket --bind-to core", "4"),
    ("two_sockets", 8, "-n 6 --map-by socket --bind-to socket", "4"),
    ("two_sockets", 8, "-n 6 --map-by socket", "4"),
    ("two_sockets", 8, "-n 3 --map-by core", "45"),
    ("two_sockets", 8, "-n 6 --map-by core --bind-to socket", "4"),
    ("two_sockets", 8, "-n 10 --map-by package --rank-by fill --bind-to core", "5"),
    ("two_sockets", 8, "-n 6 --map-by socket --rank-by core --bind-to core", "4"),
    ("two_sockets", 8, "-n 12 --map-by core --rank-by node --bind-to core", "45"),
    ("two_sockets", 8, "-n 8 --map-by core --rank-by socket --bind-to core", "4"),
    ("two_sockets", 8, "-n 6 --map-by node --rank-by slot --bind-to core", "45"),
    ("two_sockets", 8, "-n 8 --map-by package:span --rank-by span --bind-to core", "5"),
    ("two_sockets", 8, "--map-by ppr:2:socket --bind-to core", "45"),
    ("two_sockets", 8, "--map-by ppr:1:socket", "45"),
    ("two_sockets", 8, "--map-by ppr:4:node --bind-to core", "45"),
    ("two_sockets", 8, "-n 6 --map-by ppr:4:node --bind-to none", "45"),
    ("two_sockets", 8, "--map-by ppr:1:core --bind-to core", "45"),
    ("two_sockets", 8, "-npernode 3 --bind-to core", "45"),
    ("two_sockets", 8, "-N 2 --bind-to none", "45"),
    ("two_sockets", 8, "-npersocket 2", "45"),
    ("two_sockets", 8, "--pernode --bind-to core", "45"),
    ("two_sockets", 4, "-n 4 --map-by slot:PE=2", "45"),
    ("two_sockets", 4, "-n 4 --map-by socket:PE=2", "4"),
    ("two_sockets", 2, "-n 4 --map-by node:PE=3", "4"),
    ("two_sockets", 8, "--map-by ppr:1:socket:PE=3", "45"),
    ("two_sockets", 8, "--map-by ppr:2:socket:PE=2", "45"),
    ("two_sockets", 8, "-n 3 --cpu-list 1,3,5 --bind-to cpu-list:ordered", "4"),
    ("two_sockets", 8, "-n 3 --map-by pe-list=5,1,3:ordered", "5"),
    ("two_sockets", 8, "--rankfile ranks", "5"),
    ("two_sockets", 2, "-n 8 --map-by slot:OVERSUBSCRIBE --rank-by slot --bind-to none", "45"),
    ("smt", 8, "-n 10 --map-by core --bind-to core", "45"),
    ("smt", 16, "-n 6 --map-by hwthread --bind-to hwthread", "45"),
    ("smt", 8, "-n 6 --map-by core --bind-to hwthread", "4"),
    ("smt", 8, "-n 6 --map-by socket --bind-to core", "4"),
    ("smt", 4, "-n 4 --map-by slot:PE=2", "45"),
    ("smt", 4, "-n 4 --use-hwthread-cpus --map-by slot:PE=4", "45"),
    ("smt", 16, "--map-by ppr:2:core --bind-to hwthread", "4"),
    ("smt", 8, "--map-by ppr:3:socket --bind-to socket", "45"),
    ("numa", 16, "-n 6 --map-by numa --bind-to numa", "4"),
    ("numa", 16, "-n 4 --map-by numa", "45"),
    ("numa", 16, "-n 6 --map-by numa --bind-to core", "4"),
    ("numa", 16, "-n 8 --map-by numa --rank-by fill --bind-to core", "5"),
    ("numa", 16, "-n 8 --map-by l3cache --bind-to l3cache", "45"),
    ("numa", 16, "-n 8 --map-by core --bind-to numa", "4"),
    ("numa", 16, "-n 4 --map-by numa:PE=2", "45"),
    ("numa", 16, "--map-by ppr:2:numa --bind-to core", "5"),
    ("numa", 16, "--map-by ppr:1:l3cache:PE=2", "5"),
    ("gpus", 8, "--map-by ppr:2:socket:PE=2", "45"),
    ("gpus", 4, "-n 8 --map-by socket --bind-to core", "4"),
    ("partial", 5, "-n 7 --map-by core --bind-to core", "45"),
    ("partial", 5, "-n 4 --map-by socket --bind-to core", "4"),
    ("partial", 5, "--map-by ppr:1:socket --bind-to socket", "45"),
    ("partial", 5, "--map-by ppr:1:socket:PE=2", "45"),
]


@pytest.mark.release_only
@pytest.mark.parametrize(("topology", "slots", "options", "versions"), COMPARISONS)
def test_the_plan_equals_open_mpis(muster, alone, topology, slots, options, versions):
    muster.write("ranks", "rank 0=b slot=1:0-1\nrank 1=a slot=3\nrank 2=b slot=0,2\n")
    options = f"-H a:{slots},b:{slots} {options}"
    ours = our_places(muster, topology, options)
    for version in versions:
        library = OPENMPI4 if version == "4" else OPENMPI5
        assert ours == their_places(muster, library, topology, options), library.title


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("library", "options", "theirs", "ours"),
    [
        (OPENMPI4, "-n 2", [[0], [1]], [[0, 1, 2, 3], [4, 5, 6, 7]]),
        (OPENMPI5, "-n 2", [[0], [1]], [[0, 1, 2, 3], [4, 5, 6, 7]]),
        (OPENMPI4, "-n 3 --bind-to core", [[0], [4], [1]], [[0], [1], [2]]),
        (OPENMPI5, "-n 3 --map-by package --bind-to core", [[0], [1], [4]], [[0], [4], [1]]),
        (OPENMPI5, "-n 2 --map-by slot:PE=3", [[0, 1, 2], [4, 5, 6]], [[0, 1, 2], [3, 4, 5]]),
        (OPENMPI4, "-n 2 --cpu-list 5,1 --bind-to cpu-list:ordered", [[1], [5]], [[5], [1]]),
    ],
    ids=["default-4", "default-5", "mapping-4", "ranking-5", "straddling-5", "list-4"],
)
def test_the_documented_differences(muster, alone, library, options, theirs, ours):
    options = f"-H a:8 {options}"
    assert [cores for _, cores in their_places(muster, library, "two_sockets", options)] == theirs
    assert [cores for _, cores in our_places(muster, "two_sockets", options)] == ours


def test_a_dry_run_draws_the_cores_and_starts_nothing(muster):
    words = ["--topology", TOPOLOGIES / "smt.xml", "-H", "a:2", "--map-by", "socket:PE=2"]
    assert muster.ok(*words, "touch", "ran").out == (
        "host a: 2 ranks on 2 slots\n"
        "  rank 0  [BB/BB/../..][../../../..]  CPUs 0-1,8-9\n"
        "  rank 1  [../../../..][BB/BB/../..]  CPUs 4-5,12-13\n"
    )
    assert not (muster.cwd / "ran").exists()


def test_a_partial_cpuset_keeps_the_kernels_numbers(muster):
    assert [rank["cpus"] for rank in dry_run(muster, "partial", "")["ranks"]] == [
        [cpu] for cpu in range(2, 7)
    ]


@pytest.mark.parametrize(
    ("options", "visible", "expected"),
    [
        ("--gpus-per-proc 1", None, [("0", 0, 1), ("1", 2, 3), ("2", 4, 5), ("3", 6, 7)]),
        ("--gpus-per-proc 2", None, [("01", 0, 1, 2, 3), ("23", 4, 5, 6, 7)]),
        ("--gpus-per-proc 1 --bind-to core", "3,0", [("3", 4), ("0", 0)]),
        ("--gpus-per-proc 1 --map-by socket:PE=1 -n 3", None, [("0", 0), ("2", 4), ("1", 1)]),
    ],
)
def test_each_rank_gets_its_gpus_and_the_nearest_cores(muster, options, visible, expected):
    ranks = dry_run(muster, "gpus", options, env={"CUDA_VISIBLE_DEVICES": visible})["ranks"]
    assert [("".join(rank["gpus"]), *rank["cores"]) for rank in ranks] == expected


def test_too_few_gpus_are_refused(muster):
    result = muster.run("--topology", TOPOLOGIES / "gpus.xml", "--gpus-per-proc=2", "-n", 3, "true")
    assert result.status == 2 and "GPUs" in result.err, result


def test_ranks_are_told_their_gpus(muster):
    need("\n  GPU" not in muster.ok("info").out, "a host without GPUs")
    words = ["--gpus-per-proc", 1, "-n", 2, "-l", "printenv", "CUDA_VISIBLE_DEVICES"]
    assert muster.ok(*words, env={"CUDA_VISIBLE_DEVICES": "5,3"}).lines == ["[0] 5", "[1] 3"]


@pytest.mark.parametrize(
    "options", ["", "--bind-to core", "--cpu-set 1", "--map-by slot:PE=2", "-bind-to rr"]
)
def test_ranks_run_where_the_dry_run_said(muster, alone, cores, options):
    need(cores >= 2, "two cores")
    planned = muster.json("--dry-run", "--json", *options.split(), "true")["ranks"]
    show = "import os; print(os.environ['MUSTER_RANK'], sorted(os.sched_getaffinity(0)))"
    result = muster.ok("--report-bindings", *options.split(), sys.executable, "-Sc", show)
    assert result.lines == sorted(f"{rank['rank']} {rank['cpus']}" for rank in planned)
    assert result.err == muster.ok("--dry-run", *options.split(), "true").out


def test_memory_is_bound(muster):
    result = muster.ok("-n", 1, "-membind", "interleave", "head", "-1", "/proc/self/numa_maps")
    assert " interleave:" in result.out


def test_separate_launches_take_different_cores_while_free_ones_remain(muster, alone, cores):
    need(cores >= 2, "two cores")
    launch = ["--bind-to", "core", "--report-bindings", "-n", 1, *SHOW_CPUS]
    holder = muster.start(*launch[:-1], launch[-1] + "; exec sleep 60")
    first = holder.read_line()
    second = muster.ok(*launch)
    assert second.lines != [first]
    assert second.err.endswith(f"CPUs {second.out.split()[1]}\n")
    # With too few left, it shares rather than waits or fails.
    everyone = muster.ok("--bind-to", "core", "-n", cores, *SHOW_CPUS)
    assert len({line.split()[1] for line in everyone.lines}) == cores

    holder.send_signal(9)
    holder.finish()
    wait_until(lambda: not muster.sandbox.processes(), "the killed launch to be gone")
    assert muster.ok(*launch).lines == [first]


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        (["-H", "n[1-999999999999]"], "1048576 hosts"),
        (["-H", "n[1-9999]x[1-9999]"], "1048576 hosts"),
        (["-n", "99999999999"], "16777216"),
        (["-H", "n[1-9999]:9999"], "16777216"),
        (["--hostfile", "huge"], "limit of 256 MiB"),
        (["--cpu-set", "0-4000000000"], "no core"),
    ],
)
def test_sizes_past_the_limits_are_refused(muster, words, limit):
    os.truncate(muster.write("huge", ""), 257 << 20)
    result = muster.run("--dry-run", *words, "true")
    assert result.status == 2 and limit in result.err, result


def test_a_file_that_is_no_topology_is_refused(muster):
    result = muster.run("--topology", muster.write("bad.xml", "<topology"), "true")
    assert result.status == 2 and "bad.xml is not a topology" in result.err, result


def test_info_shows_transports_topology_and_mpis(muster):
    text = muster.ok("info", "--topology", TOPOLOGIES / "gpus.xml").out
    assert re.search(r"(?s)unix.*shell.*tcp.*package +2.*core +8.*GPU 3 +near CPUs 4-7", text), text
    assert re.search(r"Open MPI +/.*libmpi\.so", text) and re.search(r"MPICH +/.*libmpich", text)
