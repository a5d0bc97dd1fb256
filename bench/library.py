"""Our side of a comparison: a generated folder, built the way its users build it."""

import json
import os
import re
import sys
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from .shell import ROOT, UsageError, run, say


@dataclass(frozen=True)
class Library:
    folder: Path
    name: str
    prefix: str
    sizes: dict[str, int]

    @property
    def header(self) -> Path:
        return self.folder / f"{self.name}.h"

    @property
    def archive(self) -> Path:
        return self.folder / "build" / f"lib{self.name}.a"

    @property
    def dispatch(self) -> Path:
        return self.folder / "src" / "api.c"

    def has_target(self, target: str) -> bool:
        return (self.folder / "src" / target).is_dir()

    def declares(self, operation: str) -> bool:
        """Whether the header has this function. A mention in a comment does not count."""
        code = re.sub(r"/\*.*?\*/|//[^\n]*", "", self.header.read_text(), flags=re.DOTALL)
        return re.search(rf"\b{self.prefix}_{operation}\s*\(", code) is not None

    def compile(self) -> None:
        """Bring build/ up to date with the sources, edits by hand included."""
        run("make", "-C", self.folder)


def read(folder: Path) -> Library:
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_text())
        return Library(folder.resolve(), manifest["name"], manifest["prefix"], manifest["sizes"])
    except (OSError, ValueError, KeyError, TypeError):
        raise UsageError(
            f"{path} is missing or is no manifest; give a folder that `fieldsmith gen` wrote"
        ) from None


def spec_file(name: str) -> Path:
    """Sets that are not shipped are in bench/specs/ or an example, or are named by their file."""
    if name.endswith(".toml") and Path(name).is_file():
        return Path(name).resolve()
    folders = ROOT / "specs", ROOT / "bench" / "specs", ROOT / "examples" / "x25519"
    spec = min((path for folder in folders for path in folder.rglob(f"{name}.toml")), default=None)
    if spec is None:
        raise UsageError(f"{name} is no spec file, and no set under specs/; see `fieldsmith list`")
    return spec


def generate(name: str) -> Library:
    """Do what `make <name>` does."""
    say(f"{name}: generating")
    spec = spec_file(name)
    folder = ROOT / "out" / spec.stem
    run(Path(sys.executable).with_name("fieldsmith"), "build", spec, "-o", folder)
    return read(folder)


def generate_all(names: Iterable[str]) -> dict[str, Future[Library]]:
    """Uses every core, and returns when all have ended, so that none disturbs a timing."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        builds = {name: pool.submit(generate, name) for name in names}
        wait(builds.values())
    finally:
        pool.shutdown(cancel_futures=True)
    return builds
