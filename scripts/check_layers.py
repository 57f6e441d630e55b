#!/usr/bin/python3
"""Checks that each folder of src/ includes only the folders that its CMake target links to, and
that the pure folders include no header that reaches the system."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PURE = {"base", "plan", "wire", "core", "pmi"}
SYSTEM_HEADER = re.compile(
    r"(sys/.*|unistd|fcntl|dirent|netdb|poll|pthread|spawn|hwloc|event2/.*)\.h"
    r"|filesystem|fstream|future|iostream|mutex|thread"
)


def direct_links() -> dict[str, set[str]]:
    graph = ROOT / "build/lint/graph/targets.dot"
    graph.parent.mkdir(parents=True, exist_ok=True)
    command = ["cmake", "--preset", "lint", f"--graphviz={graph}"]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    links = defaultdict(set)
    for source, target in re.findall(r"// muster_(\w+) -> muster_(\w+)", graph.read_text()):
        links[source].add(target)
    return links


def reachable(folder: str, links: dict[str, set[str]]) -> set[str]:
    return {folder}.union(*(reachable(other, links) for other in links[folder]))


def faults(folder: Path, allowed: set[str]) -> Iterator[str]:
    for path in sorted(folder.rglob("*.[ch]pp")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not (include := re.match(r'#include ["<](.+?)[">]', line)):
                continue
            header = include[1]
            top = header.split("/")[0]
            where = f"{path.relative_to(ROOT)}:{number}"
            if (ROOT / "src" / top).is_dir() and top not in allowed:
                yield f"{where}: includes {header}, but {folder.name} does not link to {top}"
            elif folder.name in PURE and SYSTEM_HEADER.fullmatch(header):
                yield f"{where}: includes {header}, but {folder.name} makes no system call"


def main() -> int:
    links = direct_links()
    folders = sorted(path for path in (ROOT / "src").iterdir() if path.is_dir())
    found = [fault for folder in folders for fault in faults(folder, reachable(folder.name, links))]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
