"""libmuster against a plain PMIx client, and against a bare socket."""

from collections.abc import Iterator
from pathlib import Path

from bench.contests import Launcher, launchers
from bench.driver import Bench, Trial
from bench.results import AtMost, Row, faster, within
from tests.kit.compiler import compile_program, pkg_config
from tests.kit.paths import ROOT

TITLE = "The library"
ORDER = 70

SOCKET = "bare socket"
EPOLL = "the same under epoll"
WAYS = ("send", "socket", "epoll")


def rows(bench: Bench) -> Iterator[Row]:
    ours = client(bench, "library_start.cpp")
    theirs = bench.program("library_start_pmix.c", flags=pkg_config("pmix"))
    for size in (2, 16):
        peers = {
            name: start(bench, launcher, size, theirs)
            for name, launcher in launchers(bench, "openmpi").items()
        }
        work = f"Start, allgather and exit on {size} ranks, against a PMIx client"
        yield bench.compare(work, start(bench, [bench.muster], size, ours), peers, faster(3))

    echo = [bench.muster, "-n", 2, client(bench, "library_echo.cpp")]
    ours_small, *others = (bench.reported([*echo, way, 8, 8, 5000]) for way in WAYS)
    sockets = dict(zip((SOCKET, EPOLL), others))
    work = "Round trip of 8 bytes"
    yield bench.compare(work, ours_small, sockets, within(1.5), floor=EPOLL, budget=4)

    for work, way, shape, target in (
        ("A message of 1 MiB, sent in place", "in-place", (1 << 20, 1, 300), faster(0.7)),
        ("A message of 16 MiB, sent in place", "in-place", (16 << 20, 1, 30), faster(0.7)),
        ("A message of 1 MiB, copied first", "send", (1 << 20, 1, 300), None),
    ):
        targets = [target] if target else []
        bare = {SOCKET: bench.reported([*echo, "socket", *shape])}
        yield bench.compare(work, bench.reported([*echo, way, *shape]), bare, *targets)

    memory = bench.reported([bench.muster, "-n", 16, ours, "memory"])
    yield bench.compare("Peak memory of one of 16 ranks", memory, None, AtMost(8), unit="MiB")


def client(bench: Bench, name: str) -> Path:
    library = bench.muster.parents[1] / "lib"
    flags = ["-O2", "-std=c++20", f"-I{ROOT}/include", f"-L{library}", f"-Wl,-rpath,{library}"]
    return compile_program(ROOT / "bench/programs" / name, [*flags, "-lmuster"], "g++")


def start(bench: Bench, launcher: Launcher, size: int, program: Path) -> Trial:
    return bench.timed([*launcher, "-n", size, program], lambda result: result.out == f"{size}\n")
