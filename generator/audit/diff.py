"""Compares two output folders, kernel by kernel, from the files themselves."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..ir import Buffer, Kernel
from ..passes.cost import operation_counts
from ..passes.simplify import drop_unused
from ..progress import Progress
from .equivalence import equivalent
from .lifting import Reading, UnreadableError, UnsafeError
from .mathematics import holds
from .output import KernelFile, OutputFolder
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


def diff(old: Path, new: Path, progress: Progress) -> list[Change]:
    return list(_changes(OutputFolder(old), OutputFolder(new), progress))


def _changes(old: OutputFolder, new: OutputFolder, progress: Progress) -> Iterator[Change]:
    for path in sorted({*old.files, *new.files}):
        progress(f"comparing {path}")
        file = new.kernel_file(path) or old.kernel_file(path)
        name = file and file.name
        if path not in old.files or path not in new.files:
            yield Change(path, name, "added" if path in new.files else "removed", {})
        elif file is not None:
            if old.files[path] != new.files[path] or _tables(old, file) != _tables(new, file):
                yield _kernel_change(old, new, file)
        elif old.files[path] != new.files[path]:
            yield Change(path, None, "changed", {})


def _tables(folder: OutputFolder, file: KernelFile) -> list[bytes]:
    try:
        return [b.table.data for b in folder.model(file.target, file.name).locals if b.table]
    except UnreadableError:
        return []


def _measures(reading: Reading) -> dict[str, int]:
    counts = {
        op: n
        for op, n in operation_counts(drop_unused(reading.kernel)).items()
        if op not in _BOOKKEEPING
    }
    return counts | {"spills": reading.spills, "stack": reading.stack}


def _shape(kernel: Kernel) -> list[object]:
    return [(p.role, p.size) if isinstance(p, Buffer) else p.type for p in kernel.params]


def _kernel_change(old: OutputFolder, new: OutputFolder, file: KernelFile) -> Change:
    try:
        before, after = old.read(file), new.read(file)
        change = _judge(old, new, file, before.kernel, after.kernel)
    except (UnreadableError, UnsafeError) as error:
        return Change(file.path, file.name, f"changed, and cannot be compared: {error}", {})
    was, now = _measures(before), _measures(after)
    pairs = {what: (was.get(what, 0), now.get(what, 0)) for what in sorted({*was, *now})}
    return Change(file.path, file.name, change, {w: p for w, p in pairs.items() if p[0] != p[1]})


def _judge(old: OutputFolder, new: OutputFolder, file: KernelFile, a: Kernel, b: Kernel) -> str:
    if _shape(a) != _shape(b):
        return _OTHER
    if equivalent(a, b) and _tables(old, file) == _tables(new, file):
        return _SAME
    claim = old.claim(file)
    if claim is not None and holds(claim, a):
        proved = holds(claim, b)
        if proved is not None:
            return _SAME if proved else _OTHER
    agreement = agree_on_samples(a, b)
    if agreement is None:
        return "changed, and no input was found to compare it on"
    return "same function on samples only" if agreement else _OTHER
