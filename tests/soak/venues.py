"""Where the soak's jobs run."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tests.kit.running import Hang, Running, wait_until
from tests.kit.sandbox import Sandbox
from tests.kit.stand_ins import stand_in_shell

KINDS = ("local", "remote", "pooled", "remote pool")
MOST_RANKS = 8


class Venue:
    def __init__(self, kind: str, muster: Path, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.pooled = "pool" in kind
        self.remote = "remote" in kind
        # Some jobs run as another user, who may be unable to reach the checkout.
        self.muster = shutil.copy(muster, sandbox.root)
        self._options: list[object] = []
        self._standing: set[str] = set()
        if self.remote:
            shell = shutil.copy(stand_in_shell(), sandbox.root)
            self._options = ["-launcher-exec", shell, "-H", "node1:2,node2:2,node3:4"]

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        if self.pooled:
            self._pool("start", *(self._options or ["-H", f"localhost:{MOST_RANKS}"]))
            self._options = ["--pool", self.sandbox.root.name]
            self._standing = self._leftovers()
        yield
        if self.pooled:
            self._pool("stop")

    def start(self, *words: object, wrapper: Sequence[object] = (), **options: Any) -> Running:
        return self.sandbox.start([*wrapper, self.muster, *self._options, *words], **options)

    def check_clean(self) -> None:
        try:
            wait_until(lambda: self._leftovers() == self._standing)
        except Hang:
            raise AssertionError(
                f"left behind, or lost: {self._leftovers() ^ self._standing}"
            ) from None

    def _leftovers(self) -> set[str]:
        """A pool keeps its own folders and its PMIx helpers until it stops."""
        if not self.pooled:
            return set(self.sandbox.leftovers())
        inner = [path for folder in self.sandbox.files() for path in folder.glob("[0-9]*")]
        inner += [path for path in self.sandbox.files() if not path.name.startswith("muster-")]
        processes = self.sandbox.processes().items()
        others = [f"process {pid}: {line}" for pid, line in processes if "pmix-helper" not in line]
        return {*others, *map(str, inner)}

    def _pool(self, verb: str, *options: object) -> None:
        name = self.sandbox.root.name
        result = self.sandbox.run([self.muster, "pool", verb, "--name", name, *options])
        assert result.status == 0, result
