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
from .bounds import check_bounds
from .contents import Contents, KernelFile
from .equivalence import equivalent
from .functions import FunctionReport, FunctionVerdict
from .output import OutputFolder, other_version, spec_of
from .proof.prover import Outcome, Prover
from .readers.lifting import UnreadableError, UnsafeError
from .readers.x86 import NoAssemblerError
from .sampling import agree_on_samples
from .workers import prove_ahead

Status = Literal["proved", "matched", "regenerated", "sampled", "unchecked", "FAILED", "ignored"]
FAILING = ("sampled", "unchecked", "FAILED")

# The files that some build would run or read, though no generated file names them.
_BUILT = re.compile(
    r"""(?isx)
    src/.* | test/.*
    | .*\.(h|gch|pch)(/.*)?                             # a header can hide the system's
    | (RCS/|SCCS/)?(s\.)?(gnu|bsd)?makefile([.,].*)?    # make prefers these, or remakes from them
    | [^/]*\.cmake | CMake(User)?Presets\.json | CMakeCache\.txt
    | build\.rs | Cargo\.toml | rust-toolchain(\.toml)? | \.cargo/.*
    | (tests|benches|examples|rust)/.*\.rs              # Cargo finds these by itself
    """
)


class Verdict(NamedTuple):
    path: str
    status: Status
    reason: str
    kernel: bool = False  # whether the file is a kernel's


class Report(NamedTuple):
    files: list[Verdict]
    functions: list[FunctionVerdict]


def verify(folder: Path, progress: Progress) -> list[Verdict]:
    return report(folder, progress).files


def report(folder: Path, progress: Progress) -> Report:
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
    verifier = Verifier(OutputFolder(folder, generated), library)
    if verifier.prover:
        prove_ahead(folder, verifier.prover, progress)
    files = list(verifier.run(progress))
    statuses = {verdict.path: (verdict.status, verdict.reason) for verdict in files}
    functions = FunctionReport(verifier.output, library, verifier.prover, statuses)
    return Report(files, list(functions.verdicts()))


def summary(verdicts: list[Verdict]) -> str:
    """Counts the kernels' files, and apart from them all other files."""
    kernels = Counter(verdict.status for verdict in verdicts if verdict.kernel)
    others = Counter(verdict.status for verdict in verdicts if not verdict.kernel)
    counted = (status for status in get_args(Status) if status not in ("regenerated", "ignored"))
    lines = [
        f"other files: {others['matched']} as regenerated, {others['FAILED']} failed",
        "kernel files: " + ", ".join(f"{kernels[status]} {status.lower()}" for status in counted),
    ]
    if kernels["regenerated"]:
        lines.append(
            f"The assembly was not proved, for lack of an assembler: its {kernels['regenerated']} "
            "files were only compared with a regeneration."
        )
    return "\n".join(lines)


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
            yield Verdict(path, status, reason, self.output.kernel_file(path) is not None)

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
            except NoAssemblerError as error:
                if unedited:
                    return "regenerated", f"a regeneration; its assembly was not proved: {error}"
                return "FAILED", f"differs from a regeneration, and cannot be assembled: {error}"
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
        if not (reading.unwindable or self.output.other_version):
            return "FAILED", "it has no .eh_frame, so nothing can walk the stack from inside it"
        bounds = check_bounds(model)
        if bounds.outside:
            return "FAILED", f"its IR goes outside {bounds.outside[0]}"
        outcome = self.prover.outcome(file) if self.prover else None
        if outcome and outcome.result == "wrong":
            return "FAILED", f"is not {outcome.statement}: {outcome.why}"
        timing = "; declassifies, as its head says" if model.declassifies else ""
        proof = outcome if outcome and outcome.result == "proved" else None
        if equivalent(model, reading.kernel, addresses=True, public=reading.unwiped):
            if proof:
                return "proved", proof.statement + timing
            trust = (
                f"; the bounds of {bounds.open} of its accesses are trusted" if bounds.open else ""
            )
            return "matched", f"its IR, for all inputs{timing}{trust}{_remark(outcome)}"
        if reading.unwiped and equivalent(model, reading.kernel, addresses=True):
            return "FAILED", "a value that its IR does not make public stays on the stack"
        if unedited:
            return "unchecked", f"a regeneration, but not shown equal to its IR{_remark(outcome)}"
        if equivalent(model, reading.kernel):
            risk = "show a secret" if model.declassifies else "lie outside its buffer"
            return "FAILED", f"uses an address that its IR does not, which may {risk}"
        if proof and proof.reach == "contract" and not model.declassifies:
            return "proved", f"{proof.statement}, though not in the way of its IR"
        if reading.unwiped:
            return "FAILED", "not shown equal to its IR, and values stay on the stack"
        agreement = agree_on_samples(model, reading.kernel)
        if agreement:
            return "sampled", "not shown equal to its IR, though samples give the same results"
        if agreement is None:
            return "FAILED", "not shown equal to its IR, and no input was found to try it on"
        return "FAILED", "does not compute what its IR does"


def _remark(outcome: Outcome | None) -> str:
    return f"; not proved: {outcome.why}" if outcome and outcome.result == "unproved" else ""
