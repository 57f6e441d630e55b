"""Runs commands so that whatever they leave behind can be found."""

import contextlib
import ctypes
import os
import shutil
import signal
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from tests.kit.running import Hang, Result, Running, wait_until

SHARED_MEMORY = Path("/dev/shm")
_MARK = "SANDBOX_MARK"
_INHERITED = ("PATH", "USER", "LOGNAME", "LD_LIBRARY_PATH")


def take_private_shared_memory() -> bool:
    """Gives this thread and its children an empty /dev/shm. Only root can do that."""
    clone_newns, ms_rec, ms_slave = 0x20000, 0x4000, 0x80000
    libc = ctypes.CDLL(None)
    return bool(
        libc.unshare(clone_newns) == 0
        and libc.mount(None, b"/", None, ctypes.c_ulong(ms_rec | ms_slave), None) == 0
        and libc.mount(b"tmpfs", bytes(SHARED_MEMORY), b"tmpfs", ctypes.c_ulong(0), None) == 0
    )


class Sandbox:
    """A clean environment with its own HOME and TMPDIR, and a mark that every process inherits.

    `watch_shared_memory` says that nobody else makes files in /dev/shm meanwhile.
    """

    def __init__(self, watch_shared_memory: bool = False) -> None:
        # Short, since the path of a Unix socket holds only 107 bytes.
        self.root = Path(tempfile.mkdtemp(prefix="box", dir="/tmp"))
        self.root.chmod(0o755)
        self.tmpdir, self.home, self.cwd, self._reports = (
            self.root / name for name in ("tmp", "home", "work", "reports")
        )
        for folder in (self.tmpdir, self.home, self.cwd, self._reports):
            folder.mkdir()
        self.tmpdir.chmod(0o1777)
        self._reports.chmod(0o1777)
        log = f"log_path={self._reports}/report"
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            _MARK: self.root.name,
            "HOME": str(self.home),
            "TMPDIR": str(self.tmpdir),
            "LANG": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
            # Under any launcher, Open MPI 5 can't reach itself on an interface that has IPv6 too.
            "OMPI_MCA_btl_tcp_disable_family": "6",
            "ASAN_OPTIONS": log,
            "TSAN_OPTIONS": log,
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
        }
        self._started: set[Running] = set()
        self._shared_before = set(SHARED_MEMORY.iterdir()) if watch_shared_memory else None

    def start(
        self, command: Sequence[object], env: Mapping[str, object] | None = None, **options: Any
    ) -> Running:
        """`env` adds to the environment; None removes a variable. Running has the other options."""
        merged: dict[str, object] = {**self.env, **(env or {})}
        options["env"] = {name: str(value) for name, value in merged.items() if value is not None}
        options.setdefault("cwd", self.cwd)
        running = Running(command, **options)
        self._started.add(running)
        return running

    def run(self, command: Sequence[object], **options: Any) -> Result:
        running = self.start(command, **options)
        result = running.finish()
        self._started.remove(running)
        return result

    def processes(self) -> dict[int, str]:
        """The command line, by pid, of each living process that descends from this sandbox."""
        mark = f"{_MARK}={self.root.name}".encode()
        found = {}
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if mark in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                    words = Path(f"/proc/{pid}/cmdline").read_bytes()
                    found[int(pid)] = words.replace(b"\0", b" ").decode(errors="replace").strip()
        return found

    def files(self) -> list[Path]:
        """What has appeared in TMPDIR and /dev/shm."""
        found = list(self.tmpdir.iterdir())
        if self._shared_before is not None:
            found += set(SHARED_MEMORY.iterdir()) - self._shared_before
        return sorted(found)

    def leftovers(self) -> list[str]:
        processes = [f"process {pid}: {line[:200]}" for pid, line in self.processes().items()]
        return processes + [f"file {path}" for path in self.files()]

    def stop_commands(self) -> None:
        for running in self._started:
            running.close()

    def close(self, patience: float = 10) -> list[str]:
        """Removes everything, and returns the faults: leftovers and sanitizers' reports.

        Commands that still run are killed first, and their descendants get `patience` to follow.
        """
        self.stop_commands()
        faults = []
        try:
            wait_until(lambda: not self.leftovers(), timeout=patience)
        except Hang:
            faults = [f"left behind: {leftover}" for leftover in self.leftovers()]
            wait_until(lambda: not self.kill_all(), "the leftovers to die")
        faults += [path.read_text(errors="replace") for path in self._reports.iterdir()]
        shutil.rmtree(self.root, ignore_errors=True)
        return faults

    def kill_all(self, spared: Collection[int] = ()) -> int:
        """Kills the processes of this sandbox, and says how many there were."""
        processes = [pid for pid in self.processes() if pid not in spared]
        for pid in processes:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return len(processes)
