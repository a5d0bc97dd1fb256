"""Checks an output folder against its spec, trusting neither its manifest nor its IR.

All but the kernels must be what the generator writes for the folder's spec.toml, the IR included.
Each kernel's file is then read back and compared with that IR, so an edit that keeps its function
passes. Where the mathematics is linear or bilinear, the kernel is also proved equal to it.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from .. import __version__
from ..emit.library import MANIFEST
from ..generate import generate
from ..progress import Progress
from .equivalence import equivalent
from .lifting import UnreadableError, UnsafeError
from .mathematics import holds
from .output import KernelFile, OutputFolder
from .sampling import agree_on_samples

Status = Literal["proved", "matched", "sampled", "FAILED", "ignored"]


class Verdict(NamedTuple):
    path: str
    status: Status
    reason: str


def verify(folder: Path, progress: Progress) -> list[Verdict]:
    output = OutputFolder(folder)
    return list(_Verifier(output, generate(output.spec, progress).library.files(), progress).run())


def summary(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    return ", ".join(f"{counts[s]} {s.lower()}" for s in ("proved", "matched", "sampled", "FAILED"))


class _Verifier:
    def __init__(
        self, output: OutputFolder, expected: dict[str, bytes], progress: Progress
    ) -> None:
        self.output, self.expected, self.progress = output, expected, progress
        self.proofs: dict[tuple[str, str], bool | None] = {}
        self.advice = ""
        if output.generator != __version__:
            self.advice = f"; verify it with fieldsmith {output.generator}, which wrote it"

    def run(self) -> Iterator[Verdict]:
        output, expected = self.output, self.expected
        sound = all(
            output.files.get(path) == data
            for path, data in expected.items()
            if path.startswith("ir/") or path.endswith(("kernels.h", "tables.c"))
        )
        for path in sorted({*expected, *output.files}):
            self.progress(f"verifying {path}")
            file = output.kernel_file(path)
            if path not in expected:
                built = path.startswith("src/") or path.lower() in ("gnumakefile", "makefile")
                yield Verdict(
                    path, "FAILED" if built else "ignored", "not generated from this spec"
                )
            elif path not in output.files:
                yield Verdict(path, "FAILED", "missing" + self.advice)
            elif file and sound:
                yield self.kernel(file)
            elif output.files[path] == expected[path] or (
                path == MANIFEST and self.manifest_fits()
            ):
                yield Verdict(path, "matched", "a regeneration")
            else:
                yield Verdict(path, "FAILED", "differs from a regeneration" + self.advice)

    def manifest_fits(self) -> bool:
        """Whether it is a regeneration's, but for digests that are those of edited files."""
        wanted, found = json.loads(self.expected[MANIFEST]), self.output.manifest
        digests = found.get("files")
        for path in wanted["files"]:
            digest = hashlib.sha256(self.output.files.get(path, b"")).hexdigest()
            if isinstance(digests, dict) and digests.get(path) == digest:
                wanted["files"][path] = digest
        return bool(wanted | {"generator": ""} == found | {"generator": ""})

    def kernel(self, file: KernelFile) -> Verdict:
        unedited = self.output.files[file.path] == self.expected[file.path]
        try:
            status, reason = self.judge(file)
        except UnreadableError as error:
            if unedited:
                return Verdict(
                    file.path, "matched", f"a regeneration; it was not read back ({error})"
                )
            return Verdict(file.path, "FAILED", f"cannot be read: {error}{self.advice}")
        except UnsafeError as error:
            return Verdict(file.path, "FAILED", str(error))
        if status == "sampled" and unedited:
            return Verdict(file.path, "matched", "a regeneration, and its IR on samples")
        return Verdict(file.path, status, reason)

    def judge(self, file: KernelFile) -> tuple[Status, str]:
        output = self.output
        model = output.model(file.target, file.name)
        reading = output.read(file, skeleton=self.expected[file.path].decode())
        if reading.leaking_lines and not model.declassifies:
            return (
                "FAILED",
                f"line {reading.leaking_lines[0]}: an address or a branch depends on a secret",
            )
        timing = "; declassifies, as its head says" if model.declassifies else ""
        same, claim = equivalent(reading.kernel, model), output.claim(file)
        proved = None
        if claim is not None and same:
            key = file.target, file.name
            if key not in self.proofs:
                self.proofs[key] = holds(claim, model)
            proved = self.proofs[key]
        elif claim is not None:
            proved = holds(claim, reading.kernel)
            if proved and not claim.complete:
                proved = None
        if claim is not None and proved is not None:
            return (
                ("proved", claim.statement + timing)
                if proved
                else ("FAILED", f"is not {claim.statement}")
            )
        if same:
            return "matched", "its IR, for all inputs" + timing
        if agree_on_samples(model, reading.kernel):
            return "sampled", "not shown equal to its IR, though a few inputs give the same results"
        return "FAILED", "does not compute what its IR does"
