"""Our side of a comparison: a generated folder, built the way its users build it."""

import json
import os
import re
import sys
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path

from .host import best_target
from .shell import ROOT, UsageError, run, say

NATIVE = "native"  # stands for the best target that this CPU runs


@dataclass(frozen=True)
class Changes:
    """How a library differs from the one that `make <set>` builds."""

    target: str = ""
    """If given, it is the only one beside `portable`, which makes for a much shorter build."""
    only: tuple[str, ...] = ()
    setting: str = ""
    """A line of TOML that goes before the spec."""
    prefix: str = ""

    @property
    def flags(self) -> list[str]:
        target = best_target() if self.target == NATIVE else self.target
        pairs = [("target", target), ("prefix", self.prefix)]
        pairs += [("only", function) for function in self.only]
        return [f"--{flag}={value}" for flag, value in pairs if value]

    def forcing(self, key: str, method: str) -> "Changes":
        return replace(self, setting=f'tuning.{key} = "{method}"')


UNCHANGED = Changes()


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


@cache
def generate(name: str, changes: Changes = UNCHANGED) -> Library:
    """Does what `make <name>` does. A library with changes goes under build/bench/ instead."""
    spec = spec_file(name)
    folder = ROOT / "out" / spec.stem
    if changes != UNCHANGED:
        words = re.findall(r"\w+", " ".join([spec.stem, *map(str, astuple(changes))]))
        folder = ROOT / "build" / "bench" / "-".join(words) / "out"
        folder.parent.mkdir(parents=True, exist_ok=True)
        text, spec = spec.read_text(), folder.with_name(spec.name)
        spec.write_text(f"{changes.setting}\n{text}")
    say(" ".join([f"{name}: generating", *changes.flags, changes.setting]).rstrip())
    run(Path(sys.executable).with_name("fieldsmith"), "build", spec, *changes.flags, "-o", folder)
    return read(folder)


def generate_all(
    wanted: Iterable[tuple[str, Changes]],
) -> dict[tuple[str, Changes], Future[Library]]:
    """Uses every core, and returns when all have ended, so that none disturbs a timing."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        builds = {key: pool.submit(generate, *key) for key in dict.fromkeys(wanted)}
        wait(builds.values())
    finally:
        pool.shutdown(cancel_futures=True)
    return builds
