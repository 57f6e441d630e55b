"""MPI_Publish_name and MPI_Lookup_name through a standalone server."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.contests import Launcher
from bench.driver import Bench, Trial
from bench.results import Row, faster, within
from tests.kit.compiler import pkg_config
from tests.kit.mpis import MPICH5, OPENMPI4, Mpi
from tests.kit.running import wait_until

TITLE = "The name service"
ORDER = 51

BARE = "bare PMIx server"
MANY = 100_000
# Two servers with the same names differ by about this much.
NOISE = 1.2


def rows(bench: Bench) -> Iterator[Row]:
    if missing := [mpi.title for mpi in (MPICH5, OPENMPI4) if not mpi.installed]:
        yield Row("Publish and lookup", needs=missing[0])
        return
    with ExitStack() as stack:
        servers = Servers(bench, stack)
        few, far = servers.muster(10), servers.muster(10, tls=True)
        ompi = {"ompi-server": cycle(bench, servers.ompi(), OPENMPI4)}
        hydra = {"hydra_nameserver": cycle(bench, servers.hydra(), MPICH5)}
        bare = [bench.program("bare_names.c", flags=pkg_config("pmix"))]
        for how, ours, peers in (
            ("from MPICH 5", cycle(bench, few, MPICH5), hydra | ompi),
            ("from MPICH 5, over TLS", cycle(bench, far, MPICH5), hydra | ompi),
            (
                "from Open MPI 4",
                cycle(bench, few, OPENMPI4),
                ompi | {BARE: cycle(bench, bare, OPENMPI4)},
            ),
        ):
            work = f"Publish and lookup, {how}"
            floor = BARE if BARE in peers else ""
            yield bench.compare(work, ours, peers, faster(2), floor=floor, runs=15, budget=5)
        yield bench.compare(
            f"Publish and lookup, among {MANY:,} names",
            cycle(bench, servers.muster(MANY), MPICH5),
            {"among 10 names": cycle(bench, few, MPICH5)},
            within(NOISE),
            runs=15,
            budget=4,
        )


def cycle(bench: Bench, launcher: Launcher, mpi: Mpi) -> Trial:
    return bench.reported([*launcher, "-n", 1, bench.program("publish_lookup.c", mpi), 300])


class Servers:
    """Each method starts a server, and returns the command line of a launcher that uses it."""

    def __init__(self, bench: Bench, stack: ExitStack) -> None:
        self._bench = bench
        self._stack = stack

    def _start(self, *command: object, uri: Path | None = None) -> None:
        self._stack.callback(self._bench.sandbox.start(command).close)
        if uri:
            path = uri
            wait_until(lambda: path.exists() and path.read_text(), f"the URI of {command[0]}")

    def muster(self, names: int, tls: bool = False) -> Launcher:
        muster, uri = self._bench.muster, self._bench.sandbox.cwd / f"uri-{names}-{tls}"
        self._start(muster, "names", "serve", "--interface", "lo", "--report-uri", uri, uri=uri)
        # Without its Unix socket, it is reached as from another host.
        option = ["--names", uri.read_text().split("/link/")[0] if tls else f"file:{uri}"]
        for first in range(0, names, 5000):
            keys = (f"idle{index}" for index in range(first, min(first + 5000, names)))
            words = [word for key in keys for word in (key, "port")]
            self._bench.run([muster, "names", "publish", *option, *words])
        return [muster, *option]

    def ompi(self) -> Launcher:
        uri = self._bench.sandbox.cwd / "ompi-uri"
        loopback = ["env", "OMPI_MCA_oob_tcp_if_include=lo"]
        self._start(*loopback, "ompi-server", "--no-daemonize", "--report-uri", uri, uri=uri)
        return [*loopback, *OPENMPI4.launcher, "--ompi-server", f"file:{uri}"]

    def hydra(self) -> Launcher:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._start(MPICH5.tool("hydra_nameserver"), "-port", port)
        listening = f":{port:04X} 00000000:0000 0A"
        wait_until(lambda: listening in Path("/proc/net/tcp").read_text(), "hydra_nameserver")
        return [*MPICH5.launcher, "-nameserver", f"127.0.0.1:{port}"]
