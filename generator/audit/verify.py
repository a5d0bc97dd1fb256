"""Checks an output folder against its spec, trusting neither its manifest nor its IR.

All but the kernels must be what the generator writes for the folder's spec.toml, the IR included.
Each kernel's file is read back. It is proved equal to its mathematics if there is a claim for it,
and else compared with that IR. Either way, an edit that keeps its function passes.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..emit.library import MANIFEST, Library
from ..errors import InputError
from ..generate import generate
from ..progress import Progress
from .contents import Contents, KernelFile
from .equivalence import equivalent
from .output import OutputFolder, other_version, spec_of
from .proof.prover import Outcome, Prover
from .readers.lifting import UnreadableError, UnsafeError
from .sampling import agree_on_samples

Status = Literal["proved", "matched", "sampled", "unchecked", "FAILED", "ignored"]
FAILING = ("sampled", "unchecked", "FAILED")

# make prefers some names to Makefile and remakes that from others. A header can hide a system one.
_BUILT = re.compile(r"(?is)src/.*|(gnu)?makefile(\..*)?|.*\.(h|gch|pch)")


class Verdict(NamedTuple):
    path: str
    status: Status
    reason: str


def verify(folder: Path, progress: Progress) -> list[Verdict]:
    version = other_version(folder)
    try:
        library = generate(spec_of(folder), progress).library
        generated = Contents(library.files())
    except InputError as error:
        if version is None:
            raise
        raise InputError(
            f"{error}\nOr verify it with fieldsmith {version}, which wrote it."
        ) from None
    return list(Verifier(OutputFolder(folder, generated), library).run(progress))


def summary(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    counted = (status for status in get_args(Status) if status != "ignored")
    return ", ".join(f"{counts[status]} {status.lower()}" for status in counted)


class Verifier:
    """Judges each file of an output. `library` is its regeneration, and holds its reference."""

    def __init__(self, output: OutputFolder, library: Library) -> None:
        self.output, self.expected = output, output.reference.entries
        files = filter(None, map(output.kernel_file, self.expected))
        tables = {f"src/{file.target}/tables.c" for file in files}
        intact = all(output.source(path) == output.reference.source(path) for path in tables)
        self.prover = Prover(output, library) if intact else None

    def run(self, progress: Progress) -> Iterator[Verdict]:
        for path in sorted({*self.expected, *self.output.entries}):
            progress(f"verifying {path}")
            status, reason = self.judge(path)
            if status in FAILING and self.output.other_version:
                reason += f"; fieldsmith {self.output.other_version} wrote this folder"
            yield Verdict(path, status, reason)

    def judge(self, path: str) -> tuple[Status, str]:
        found = self.output.entries.get(path)
        if path not in self.expected:
            built = _BUILT.fullmatch(path) or self.output.kernel_file(path)
            return "FAILED" if built else "ignored", "not generated from this spec"
        if found is None:
            return "FAILED", "missing"
        unedited = found == self.expected[path]
        if file := self.output.kernel_file(path):
            try:
                return self._kernel(file, unedited)
            except UnsafeError as error:
                return "FAILED", str(error)
            except UnreadableError as error:
                if unedited:
                    return "unchecked", f"a regeneration, which could not be read back: {error}"
                return "FAILED", f"cannot be read: {error}"
        if unedited or (path == MANIFEST and self._manifest_fits()):
            return "matched", "a regeneration"
        return "FAILED", "differs from a regeneration"

    def _manifest_fits(self) -> bool:
        """Tells whether the manifest is a regeneration's, but for edited files' digests."""
        files = self.output.files
        wanted, found = json.loads(self.expected[MANIFEST]), json.loads(files[MANIFEST])
        digests = found.get("files")
        for path in wanted["files"]:
            digest = hashlib.sha256(files.get(path, b"")).hexdigest()
            if isinstance(digests, dict) and digests.get(path) == digest:
                wanted["files"][path] = digest
        return bool(wanted | {"generator": ""} == found | {"generator": ""})

    def _kernel(self, file: KernelFile, unedited: bool) -> tuple[Status, str]:
        model, reading = self.output.model(file.target, file.name), self.output.read(file)
        if reading.leaking_lines and not model.declassifies:
            line = reading.leaking_lines[0]
            return "FAILED", f"line {line}: an address or a branch depends on a secret"
        outcome = self.prover.outcome(file) if self.prover else None
        if outcome and outcome.result == "wrong":
            return "FAILED", f"is not {outcome.statement}: {outcome.why}"
        timing = "; declassifies, as its head says" if model.declassifies else ""
        proof = outcome if outcome and outcome.result == "proved" else None
        whole = proof is not None and proof.reach != "part"
        if proof and whole and unedited and not reading.unwiped:
            return "proved", proof.statement + timing
        if equivalent(model, reading.kernel, model.declassifies, reading.unwiped):
            if proof and whole:
                return "proved", proof.statement + timing
            return "matched", f"its IR, for all inputs{timing}{_remark(outcome)}"
        if proof and proof.reach == "contract" and not model.declassifies:
            return "proved", f"{proof.statement}, though not in the way of its IR"
        if model.declassifies and equivalent(model, reading.kernel, addresses=True):
            return "FAILED", "a value that its IR does not make public stays on the stack"
        if unedited:
            return "unchecked", f"a regeneration, but not shown equal to its IR{_remark(outcome)}"
        if model.declassifies and equivalent(model, reading.kernel):
            return "FAILED", "reads at an address that its IR does not, which may show a secret"
        if reading.unwiped:
            return "FAILED", "not shown equal to its IR, and values stay on the stack"
        agreement = agree_on_samples(model, reading.kernel)
        if agreement:
            return "sampled", "not shown equal to its IR, though a few inputs give the same results"
        if agreement is None:
            return "FAILED", "not shown equal to its IR, and no input was found to try it on"
        return "FAILED", "does not compute what its IR does"


def _remark(outcome: Outcome | None) -> str:
    if outcome is None:
        return ""
    if outcome.result == "proved":
        return f"; proved in part: {outcome.statement}"
    return f"; not proved: {outcome.why}"
