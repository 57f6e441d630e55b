"""Compiles small programs, and keeps them under build/programs until their inputs change."""

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.kit.paths import BUILD


def compile_program(
    source: Path,
    flags: Sequence[str] = (),
    compiler: str | Path = "gcc",
    env: Mapping[str, str] | None = None,
) -> Path:
    """The executable, named as `source` is. Headers beside the source count as its inputs."""
    digest = hashlib.sha256(repr((str(compiler), list(flags), env)).encode())
    for path in [source, *sorted(source.parent.glob("*.h"))]:
        digest.update(path.read_bytes())
    folder = BUILD / "programs" / digest.hexdigest()[:16]
    program = folder / source.stem
    if program.exists():
        return program

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            draft = folder / "draft"
            command = [str(compiler), "-O1", "-g", "-Wall", str(source), "-o", str(draft), *flags]
            subprocess.run(command, cwd=folder, env={**os.environ, **(env or {})}, check=True)
            draft.rename(program)
    return program


def pkg_config(package: str) -> list[str]:
    """The flags that compile and link against an installed library."""
    return subprocess.check_output(["pkg-config", "--cflags", "--libs", package], text=True).split()
