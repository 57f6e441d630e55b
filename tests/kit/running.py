"""A child process whose every wait has a time limit."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any


class Hang(AssertionError):
    """Something did not happen within its time limit."""


def wait_until(
    condition: Callable[[], object], what: str = "a condition", timeout: float = 20
) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise Hang(f"waited {timeout} s for {what}")
        time.sleep(0.01)


@dataclass(frozen=True, repr=False)
class Result:
    command: list[str]
    status: int  # negative if a signal ended the process itself
    stdout: bytes
    stderr: bytes
    seconds: float  # from its start until finish() had seen the end

    @property
    def out(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def err(self) -> str:
        return self.stderr.decode(errors="replace")

    @property
    def lines(self) -> list[str]:
        """The lines of stdout, sorted, since ranks write in any order."""
        return sorted(self.out.splitlines())

    def __repr__(self) -> str:
        return f"{self.command}: status {self.status}\n{_tails(self.stdout, self.stderr)}"


def _tails(stdout: bytes | bytearray, stderr: bytes | bytearray) -> str:
    out, err = (data[-2000:].decode(errors="replace") for data in (stdout, stderr))
    return f"--- stdout\n{out}\n--- stderr\n{err}"


class Running:
    """Starts `command` in a session of its own.

    `input` is fed to it through a pipe; otherwise stdin is /dev/null. Its output is read only
    during the calls that wait. Other keywords go to Popen, and can replace the three streams.
    """

    def __init__(
        self,
        command: Sequence[object],
        *,
        env: Mapping[str, str],
        cwd: Path,
        input: bytes | str | None = None,
        timeout: float = 30,
        **popen: Any,
    ) -> None:
        self.command = [str(word) for word in command]
        self.timeout = timeout
        defaults: dict[str, Any] = {
            "stdin": subprocess.DEVNULL if input is None else subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,
            "bufsize": 0,
        }
        self._started = time.perf_counter()
        self.process = subprocess.Popen(self.command, env=env, cwd=cwd, **{**defaults, **popen})
        self.pid = self.process.pid
        self.stdout = bytearray()
        self.stderr = bytearray()
        self._lines_read_to = 0
        self._input = None
        if input is not None:
            self._input = memoryview(input.encode() if isinstance(input, str) else input)

    def send_signal(self, number: int) -> None:
        self.process.send_signal(number)

    def read_line(self) -> str:
        """The next line of stdout, without its newline."""
        start = self._lines_read_to
        self._wait_for(lambda: self.stdout.find(b"\n", start) >= 0, "a line")
        self._lines_read_to = self.stdout.index(b"\n", start) + 1
        return self.stdout[start : self._lines_read_to - 1].decode(errors="replace")

    def read_lines(self, count: int) -> list[str]:
        return [self.read_line() for _ in range(count)]

    def expect(self, text: str, count: int = 1) -> None:
        """Waits until stdout and stderr together have shown `text` that often."""
        out, err = (_counter(text.encode(), stream) for stream in (self.stdout, self.stderr))
        self._wait_for(lambda: out() + err() >= count, repr(text))

    def finish(self, timeout: float | None = None) -> Result:
        """Waits for the exit. The result holds all the output, even what has been read already."""
        self._pump(lambda: False, "its exit", timeout or self.timeout)
        seconds = time.perf_counter() - self._started
        self.close()
        status = self.process.returncode
        return Result(self.command, status, bytes(self.stdout), bytes(self.stderr), seconds)

    def close(self) -> None:
        """Kills the process if it still runs."""
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            if pipe:
                pipe.close()

    def _wait_for(self, done: Callable[[], bool], what: str) -> None:
        self._pump(done, what, self.timeout)
        if not done():
            raise AssertionError(f"the process ended before {what}: {self.finish()}")

    def _pump(self, done: Callable[[], bool], what: str, timeout: float) -> None:
        """Moves data until done(), or until the process has ended and its pipes are empty."""
        deadline = time.monotonic() + timeout
        with selectors.PollSelector() as selector, self._exit_notice() as exit_notice:
            selector.register(exit_notice, selectors.EVENT_READ)
            self._register_pipes(selector)
            while not done():
                ended = self.process.poll() is not None
                left = deadline - time.monotonic()
                if left < 0:
                    output = _tails(self.stdout, self.stderr)
                    raise Hang(f"waited {timeout} s for {what}: {self.command}\n{output}")
                ready = [key for key, _ in selector.select(0 if ended else left) if key.data]
                if ended and not ready:
                    return
                for key in ready:
                    if not key.data(key.fd):
                        selector.unregister(key.fd)

    def _exit_notice(self) -> IO[bytes]:
        running = self.process.returncode is None
        return open(os.pidfd_open(self.pid) if running else os.devnull, "rb", buffering=0)

    def _register_pipes(self, selector: selectors.BaseSelector) -> None:
        process = self.process
        if process.stdout and not process.stdout.closed:
            selector.register(process.stdout, selectors.EVENT_READ, _reader(self.stdout))
        if process.stderr and not process.stderr.closed:
            selector.register(process.stderr, selectors.EVENT_READ, _reader(self.stderr))
        if process.stdin and not process.stdin.closed and self._input is not None:
            os.set_blocking(process.stdin.fileno(), False)
            selector.register(process.stdin, selectors.EVENT_WRITE, self._feed)

    def _feed(self, fd: int) -> bool:
        assert self._input is not None and self.process.stdin
        try:
            self._input = self._input[os.write(fd, self._input) :]
        except BrokenPipeError:
            self._input = self._input[:0]
        if not self._input:
            self.process.stdin.close()
        return bool(self._input)


def _counter(wanted: bytes, growing: bytearray) -> Callable[[], int]:
    """Counts without searching the same bytes again, which would take quadratic time."""
    found = start = 0

    def count() -> int:
        nonlocal found, start
        while (at := growing.find(wanted, start)) >= 0:
            found, start = found + 1, at + len(wanted)
        start = max(start, len(growing) - len(wanted))
        return found

    return count


def _reader(into: bytearray) -> Callable[[int], bool]:
    def read(fd: int) -> bool:
        data = os.read(fd, 1 << 16)
        into.extend(data)
        return bool(data)

    return read
