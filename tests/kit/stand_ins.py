"""Cheap hosts: this machine under other names, reached through a stand-in for ssh.

They share its files, processes and network. A host whose name starts with "down" is unreachable.
"""

from pathlib import Path

from tests.kit.compiler import compile_program


def stand_in_shell() -> Path:
    return compile_program(Path(__file__).with_name("stand_in_shell.c"))


def lingering_shell(folder: Path) -> Path:
    """A stand-in that is slow to fail, so that ranks miss a dead host before Muster does."""
    path = folder / "lingering_shell"
    path.write_text(f'#!/bin/sh\n{stand_in_shell()} "$@" || sleep 1\n')
    path.chmod(0o755)
    return path


def host_names(count: int) -> list[str]:
    return [f"node{number}" for number in range(1, count + 1)]


def stand_in_options(count: int = 2, slots: int = 1) -> list[str]:
    """Muster's options for the hosts node1, node2, ..., none of which is the head's."""
    hosts = ",".join(f"{name}:{slots}" for name in host_names(count))
    return ["-launcher-exec", str(stand_in_shell()), "-H", hosts]
