"""Keeps built peers outside the checkout. A peer is built once, or again if that was cut short."""

import fcntl
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..shell import say


@dataclass(frozen=True)
class Peer:
    name: str
    """The same word that the harness prints for this side."""
    version: str
    flags: tuple[str, ...]
    """What the compiler needs to include and link it."""


def cache_root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).resolve() / "fieldsmith" / "peers"


def cached(name: str, build: Callable[[Path], str]) -> tuple[Path, str]:
    """Return a peer's folder and version. `build` fills an empty folder and returns the version."""
    folder = cache_root() / name
    finished = folder / "finished"
    cache_root().mkdir(parents=True, exist_ok=True)
    with (cache_root() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            say(f"Preparing {name} in {folder} (first use only)")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            finished.write_text(build(folder))
    return folder, finished.read_text()
