"""Compares two output folders, kernel by kernel, from the files themselves."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..emit.library import MANIFEST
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
from .reach import Reach
from .readers.lifting import Reading, UnreadableError, UnsafeError
from .sampling import agree_on_samples

_SAME = "same function, another schedule"
_OTHER = "another function"
COMMENTS = "same function, comments only"
_SAMPLED = "same function on samples only"
_UNKNOWN = "other code, not shown to be the same function"
_UNTOUCHED = "same code"
_LEAKS = ", with more addresses or branches that depend on secrets"
ALIKE = _SAMPLED, _SAME, COMMENTS, _UNTOUCHED
"""The verdicts that find no difference in function, from the weakest up."""
_C_HEAD = re.compile(rb"(?s)/\*.*?\*/")
_HEADS = {"c": _C_HEAD, "S": _C_HEAD, "asm": re.compile(rb"(?:;.*\n)+")}
_PLAIN = re.compile(rb"[\n -\[\]-~]*")  # printable ASCII but for the backslash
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
        self.parameters = json.loads(self.output.files[MANIFEST]).get("parameters")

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


class Comparison:
    """`changes` has an entry for each file that differs."""

    def __init__(self, old: Path, new: Path, progress: Progress) -> None:
        self._old, self._new = _Side(old, progress), _Side(new, progress)
        self.old, self.new, self._progress = self._old.output, self._new.output, progress
        self._reaches = Reach(self.old), Reach(self.new)
        self.targets = [t for t in TARGETS if any(t in side.targets for side in self._reaches)]
        self.changes = list(self._file_changes())
        self._verdicts = {change.path: change.change for change in self.changes}
        self._as_wholes: dict[tuple[KernelFile, KernelFile], str] = {}

    def _file_changes(self) -> Iterator[Change]:
        before, after = self.old.entries, self.new.entries
        for path in sorted({*before, *after}):
            self._progress(f"comparing {path}")
            file = self.new.kernel_file(path) or self.old.kernel_file(path)
            if path not in before or path not in after:
                yield Change(path, file and file.name, "added" if path in after else "removed", {})
            elif file and _other_tables(self._old, self._new, file):
                yield _kernel_change(self._old, self._new, file)
            elif before[path] == after[path]:
                continue
            elif file and _without_head(path, before[path]) == _without_head(path, after[path]):
                yield Change(path, file.name, COMMENTS, {})
            elif file:
                yield _kernel_change(self._old, self._new, file)
            else:
                yield Change(path, None, "changed", {})

    def functions(self) -> Iterator[tuple[str, str, str]]:
        """Yields each public function and target, with a verdict on all that it runs there."""
        old, new = self._reaches
        for function in dict.fromkeys([*new.functions, *old.functions]):
            self._progress(f"comparing the function {function}")
            for target in self.targets:
                was, now = (function in s.functions and target in s.targets for s in (old, new))
                if was and now:
                    yield function, target, self._judge_function(function, target)
                elif was or now:
                    yield function, target, "added" if now else "removed"

    def _judge_function(self, function: str, target: str) -> str:
        was, now = (side.files(function, target) for side in self._reaches)
        found = {path: self._verdicts.get(path, _UNTOUCHED) for path in was | now}
        verdicts = {_UNTOUCHED if v == COMMENTS else v for v in found.values()}
        if was == now and verdicts <= set(ALIKE):
            return next(verdict for verdict in ALIKE if verdict in {*verdicts, _UNTOUCHED})
        warning = _LEAKS if any(_LEAKS in verdict for verdict in verdicts) else ""
        old, new = (side.entry_files(function, target) for side in self._reaches)
        if any(found[file.path].startswith(_OTHER) for file in new):
            return _OTHER + warning
        # Other parts may add up to the same function, so the wholes are compared, in each syntax.
        wholes = {
            _suffix(b.path): self._as_whole(a, b)
            for a in old
            for b in new
            if _suffix(a.path) == _suffix(b.path)
        }
        if _OTHER in wholes.values():
            return _OTHER + warning
        is_proved = wholes and all(wholes.get(_suffix(path)) == _SAME for path in now)
        return (
            _SAME if is_proved and verdicts <= {*ALIKE, "added", "removed"} else _UNKNOWN + warning
        )

    def _as_whole(self, old: KernelFile, new: KernelFile) -> str:
        if (old, new) not in self._as_wholes:
            try:
                a, b = self.old.read(old).kernel, self.new.read(new).kernel
                verdict = _judge_behaviour(self._old, self._new, new, a, b)
            except (UnreadableError, UnsafeError):
                verdict = _UNKNOWN
            self._as_wholes[old, new] = verdict
        return self._as_wholes[old, new]


def _suffix(path: str) -> str:
    return path.rpartition(".")[2]


def _without_head(path: str, content: bytes) -> bytes:
    """Removes the opening comment of a source, if it is too plain to affect what follows."""
    head = _HEADS.get(_suffix(path))
    found = head and head.match(content)
    if not found or not _PLAIN.fullmatch(found[0]) or b"??" in found[0]:
        return content
    return content[found.end() :]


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
        change += _LEAKS
    was, now = _measures(before), _measures(after)
    pairs = {what: (was.get(what, 0), now.get(what, 0)) for what in sorted({*was, *now})}
    return Change(file.path, file.name, change, {w: p for w, p in pairs.items() if p[0] != p[1]})


def _judge(old: _Side, new: _Side, file: KernelFile, a: Kernel, b: Kernel) -> str:
    if _take_alike(a, b) and equivalent(a, b) and old.tables(file) == new.tables(file):
        return _SAME
    return _judge_behaviour(old, new, file, a, b)


def _judge_behaviour(old: _Side, new: _Side, file: KernelFile, a: Kernel, b: Kernel) -> str:
    """Compares two kernels with all that they call, by proof or else on samples."""
    if not _take_alike(a, b):
        return _OTHER
    # Samples may lie outside what a kernel accepts, so within one field a proof has the first word.
    if old.parameters != new.parameters and agree_on_samples(a, b) is False:
        return _OTHER
    if old.prover and new.prover:
        same = old.prover.same_function(file, new.prover)
        if same is not None:
            return _SAME if same else _OTHER
    agreement = agree_on_samples(a, b)
    if agreement is None:
        return "changed, and no input was found to compare it on"
    return _SAMPLED if agreement else _OTHER
