"""Times Muster beside its peers. With no arguments, runs every suite and rewrites the table and the
chart of docs/performance.md. $MUSTER_BINARY replaces the release build."""

import argparse
import collections
import importlib
import os
import pickle
import pkgutil
import platform
import re
import sys
import time
from pathlib import Path
from types import ModuleType

from bench import suites
from bench.chart import chart
from bench.driver import Bench
from bench.results import Row
from bench.table import HEADER, line, table
from tests.kit.paths import BUILD, ROOT, muster_binary
from tests.kit.sandbox import Sandbox, take_private_shared_memory

PAGE = ROOT / "docs/performance.md"
SAVED = BUILD / "bench"


def find_suites() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    found = [(name, importlib.import_module(f"{suites.__name__}.{name}")) for name in names]
    return dict(sorted(found, key=lambda pair: getattr(pair[1], "ORDER", 50)))


def run_suite(suite: ModuleType, only: str, once: bool) -> list[Row]:
    print(f"\n{suite.TITLE}\n{HEADER}", flush=True)
    start = time.monotonic()
    sandbox = Sandbox()
    rows = []
    try:
        for row in suite.rows(Bench(muster_binary("release"), sandbox, only, once)):
            if only in row.work:
                print(line(row), flush=True)
                rows.append(row)
    finally:
        sandbox.close(patience=0)
    print(f"({time.monotonic() - start:.0f} s)")
    return rows


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {system}"


def publish(results: dict[str, list[Row]]) -> None:
    counts = collections.Counter(row.verdict for rows in results.values() for row in rows)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    head, start, rest = PAGE.read_text().partition("<!-- make bench writes from here -->")
    _, end, tail = rest.partition("<!-- to here -->")
    text = f"Measured on {machine()}. Rows: {summary}.\n\n{table(results)}"
    PAGE.write_text(f"{head}{start}\n{text}\n{end}{tail}")
    PAGE.with_suffix(".svg").write_text(chart(results))
    print(f"\n{summary}; wrote {PAGE.relative_to(ROOT)}")


def main() -> int:
    found = find_suites()
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"run only these, of: {', '.join(found)}")
    parser.add_argument("--only", default="", metavar="TEXT", help="only rows whose work has TEXT")
    parser.add_argument("--once", action="store_true", help="one run of each, to see that it works")
    parser.add_argument(
        "--write",
        action="store_true",
        help="rewrite the page, with the latest saved results for the suites that are not named",
    )
    options = parser.parse_args()
    if unknown := set(options.suites) - set(found):
        parser.error(f"no suite named {', '.join(unknown)}")
    partial = options.only or options.once
    if partial and options.write:
        parser.error("--write needs whole suites")

    take_private_shared_memory()  # Launchers that are killed leave files there.
    SAVED.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in options.suites or found:
        rows = run_suite(found[name], options.only, options.once)
        failed |= any(row.verdict == "failed" for row in rows)
        if not partial:
            (SAVED / name).write_bytes(pickle.dumps(rows))

    if options.write or not (options.suites or partial):
        if unsaved := [name for name in found if not (SAVED / name).exists()]:
            parser.error(f"no results yet for {', '.join(unsaved)}")
        publish({found[name].TITLE: pickle.loads((SAVED / name).read_bytes()) for name in found})
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
