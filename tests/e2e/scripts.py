"""Pieces of the shell scripts that tests run as ranks."""

from pathlib import Path

# Longer than any test's time limit, so a job that waits for it fails the test.
FOREVER = "exec sleep 600"


def sh(script):
    return ["sh", "-c", script]


def by_rank(*scripts):
    """`-n` and a command in which each rank runs its own script."""
    cases = " ".join(f"{rank}) {script} ;;" for rank, script in enumerate(scripts))
    return ["-n", len(scripts), *sh(f"case $MUSTER_RANK in {cases} esac")]


def await_file(name):
    return f"until [ -e {name} ]; do sleep 0.01; done"


def process_status(pid):
    """The fields of /proc/PID/status."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}
