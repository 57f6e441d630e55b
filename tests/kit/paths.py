"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# scripts/setup puts what comes from conda-forge here.
CACHE = Path(os.environ.get("MUSTER_CACHE") or Path.home() / ".cache/muster")


def muster_binary(*presets: str) -> Path:
    """$MUSTER_BINARY, or else the program of the first of the presets that has been built."""
    if chosen := os.environ.get("MUSTER_BINARY"):
        return Path(chosen).absolute()
    for preset in presets:
        if (path := BUILD / preset / "bin/muster").exists():
            return path
    raise FileNotFoundError("muster has not been built: run make, or set MUSTER_BINARY")
