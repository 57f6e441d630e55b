"""What test modules import. The fixtures are in conftest.py."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.kit.compiler import compile_program
from tests.kit.mpis import MPIS
from tests.kit.running import Hang, wait_until
from tests.kit.sandbox import Sandbox

__all__ = [
    "PROGRAMS",
    "Hang",
    "Muster",
    "need",
    "need_program",
    "program",
    "wait_until",
    "with_mpis",
]

PROGRAMS = Path(__file__).parent / "programs"


def need(present, what):
    """Skips the test for want of `what`. Under CI, where nothing may be missing, fails it."""
    if present:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI needs {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def need_program(name):
    """The path of an installed program."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    need(path, name)
    return path


def program(name, mpi=None, flags=()):
    """Compiles programs/NAME.c, or programs/NAME if that has a suffix, with an MPI if given one."""
    source = PROGRAMS / (name if "." in name else f"{name}.c")
    return mpi.compile(source, flags) if mpi else compile_program(source, flags)


def with_mpis(*names):
    """Limits a test's `mpi` fixture to these MPIs, or to a family: "openmpi" or "mpich"."""
    chosen = [name for name, mpi in MPIS.items() if name in names or mpi.family in names]
    assert chosen, names
    return pytest.mark.parametrize("mpi", chosen, indirect=True)


class Muster:
    """The program under test. Arguments may be paths or numbers; options are Sandbox.start's."""

    def __init__(self, path: Path, sandbox: Sandbox):
        self.path = path
        self.sandbox = sandbox
        self.env = sandbox.env
        self.cwd = sandbox.cwd
        self.env["PATH"] = f"{path.parent}:{self.env['PATH']}"

    def start(self, *args, **options):
        return self.sandbox.start([self.path, *args], **options)

    def run(self, *args, **options):
        return self.start(*args, **options).finish()

    def ok(self, *args, **options):
        """Runs a command that must succeed."""
        result = self.run(*args, **options)
        assert result.status == 0, result
        return result

    def json(self, *args, **options):
        """What a command that must succeed prints, parsed."""
        return json.loads(self.ok(*args, **options).out)

    def shell(self, script, **options):
        """Runs a bash script, in which `muster` is the program under test."""
        return self.sandbox.run(["bash", "-c", script], **options)

    def write(self, name, content, executable=False):
        """Makes a file in the working directory."""
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(0o755 if executable else 0o644)
        return path
