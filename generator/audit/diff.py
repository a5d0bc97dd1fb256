"""Compares two output folders, kernel by kernel, from the files themselves."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..generate import generate
from ..ir import Buffer, Kernel, Scalar
from ..passes.cost import operation_counts
from ..passes.simplify import drop_unused
from ..progress import Progress
from ..targets import TARGETS
from .contents import KernelFile
from .equivalence import equivalent
from .output import OutputFolder, spec_of
from .proof.prover import Prover
from .readers.lifting import Reading, UnreadableError, UnsafeError
from .sampling import agree_on_samples

_SAME = "same function, another schedule"
_OTHER = "another function"
_BOOKKEEPING = ("resize", "declassify")  # what reading a file back adds


class Change(NamedTuple):
    path: str
    kernel: str | None
    change: str
    counts: dict[str, tuple[int, int]]  # before and after, for those that differ

    def __str__(self) -> str:
        counts = ", ".join(f"{what} {old} -> {new}" for what, (old, new) in self.counts.items())
        return f"{self.path}: {self.change}" + (f" ({counts})" if counts else "")


class _Side:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self.output, self.progress = OutputFolder(folder), progress

    @cached_property
    def prover(self) -> Prover | None:
        """Regenerates the set for its contracts, so it is made only when a comparison fails."""
        try:
            return Prover(self.output, generate(spec_of(self.output.folder), self.progress).library)
        except InputError:
            return None

    def tables(self, file: KernelFile) -> list[bytes]:
        try:
            model = self.output.model(file.target, file.name)
        except UnreadableError:
            return []
        return [buffer.table.data for buffer in model.locals if buffer.table]


def diff(old: Path, new: Path, progress: Progress) -> list[Change]:
    return list(_changes(_Side(old, progress), _Side(new, progress), progress))


def _changes(old: _Side, new: _Side, progress: Progress) -> Iterator[Change]:
    before, after = old.output.entries, new.output.entries
    for path in sorted({*before, *after}):
        progress(f"comparing {path}")
        file = new.output.kernel_file(path) or old.output.kernel_file(path)
        if path not in before or path not in after:
            yield Change(path, file and file.name, "added" if path in after else "removed", {})
        elif file is not None:
            if before[path] != after[path] or _other_tables(old, new, file):
                yield _kernel_change(old, new, file)
        elif before[path] != after[path]:
            yield Change(path, None, "changed", {})


def _other_tables(old: _Side, new: _Side, file: KernelFile) -> bool:
    paths = [f"src/{target}/tables.c" for target in TARGETS]
    edited = any(old.output.source(path) != new.output.source(path) for path in paths)
    return edited and old.tables(file) != new.tables(file)


def _measures(reading: Reading) -> dict[str, int]:
    found = operation_counts(drop_unused(reading.kernel))
    counts = {op: n for op, n in found.items() if op not in _BOOKKEEPING}
    return counts | {"spills": reading.spills, "stack": reading.stack}


def _take_alike(a: Kernel, b: Kernel) -> bool:
    """Tells whether two kernels take the same arguments. An open size agrees with any other."""

    def alike(x: Buffer | Scalar, y: Buffer | Scalar) -> bool:
        if isinstance(x, Buffer) and isinstance(y, Buffer):
            return x.role == y.role and (x.size == y.size or None in (x.size, y.size))
        return isinstance(x, Scalar) and isinstance(y, Scalar) and x.type is y.type

    return len(a.params) == len(b.params) and all(map(alike, a.params, b.params))


def _kernel_change(old: _Side, new: _Side, file: KernelFile) -> Change:
    try:
        before, after = old.output.read(file), new.output.read(file)
        change = _judge(old, new, file, before.kernel, after.kernel)
    except (UnreadableError, UnsafeError) as error:
        return Change(file.path, file.name, f"changed, and cannot be compared: {error}", {})
    if len(after.leaking_lines) > len(before.leaking_lines):
        change += ", with more addresses or branches that depend on secrets"
    was, now = _measures(before), _measures(after)
    pairs = {what: (was.get(what, 0), now.get(what, 0)) for what in sorted({*was, *now})}
    return Change(file.path, file.name, change, {w: p for w, p in pairs.items() if p[0] != p[1]})


def _judge(old: _Side, new: _Side, file: KernelFile, a: Kernel, b: Kernel) -> str:
    if not _take_alike(a, b):
        return _OTHER
    if equivalent(a, b) and old.tables(file) == new.tables(file):
        return _SAME
    if old.prover and new.prover:
        same = old.prover.same_function(file, new.prover)
        if same is not None:
            return _SAME if same else _OTHER
    agreement = agree_on_samples(a, b)
    if agreement is None:
        return "changed, and no input was found to compare it on"
    return "same function on samples only" if agreement else _OTHER
