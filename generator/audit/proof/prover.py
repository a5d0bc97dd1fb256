"""Finds each kernel's claim and tries it, on the files that a build would link together."""

import re
from collections.abc import Callable, Hashable
from functools import cache
from operator import attrgetter
from typing import Literal, NamedTuple

from ...algebra.binary_field import BinaryField
from ...algebra.odd_field import OddField
from ...emit.call_graph import CallGraph
from ...families.field.params import FieldParams
from ...families.hfe.params import GemssParams
from ...families.linear_map.params import LinearMapParams
from ...families.mceliece.params import McElieceParams
from ...ir import Kernel
from ...spec import Params
from ..contents import KernelFile
from ..output import OutputFolder
from ..readers.lifting import UnreadableError, UnsafeError
from .binary_field import binary_field_claim, word_product_claim
from .claims import Claim, Subject
from .executor import Program, Shortcut, UnprovedError, WrongError
from .fft import evaluation_claim, sliced_fft_claim
from .linear_map import linear_map_claim
from .odd_field import odd_field_claim
from .power_sums import power_sums_claim, syndrome_claim
from .sliced import sliced_claim

_SAMPLES = 3  # tried when a proof does not go through, in case that is because the kernel is wrong


class Outcome(NamedTuple):
    result: Literal["proved", "wrong", "unproved"]
    statement: str
    reach: str = ""
    why: str = ""


def claim_for(subject: Subject, params: Params) -> Claim | None:
    if isinstance(params, LinearMapParams):
        return linear_map_claim(subject, params)
    field, claim = getattr(params, "field", None), word_product_claim(subject)
    if isinstance(field, OddField):
        return odd_field_claim(subject, field.characteristic, field.modulus)
    if claim or not isinstance(field, BinaryField):
        return claim
    modulus = field.modulus
    if isinstance(params, FieldParams | GemssParams):
        claim = binary_field_claim(subject, modulus)
    if isinstance(params, FieldParams) and params.fft_coefficients:
        claim = claim or evaluation_claim(subject, modulus, params.fft_coefficients)
        claim = claim or power_sums_claim(subject, modulus, params.fft_coefficients)
    else:
        claim = claim or sliced_fft_claim(subject, modulus)
    if isinstance(params, McElieceParams):
        claim = claim or syndrome_claim(subject, modulus, 2 * params.t)
    return claim or sliced_claim(subject, modulus)


def _head(text: str) -> str:
    comment = re.match(r"(?s)\s*/\*(.*?)\*/", text)
    return " ".join(re.sub(r"(?m)^ \*", "", comment[1]).split()) if comment else ""


class Prover:
    def __init__(self, output: OutputFolder, params: Params) -> None:
        self.output, self.params = output, params
        self._reference = cache(self._new_reference)
        self._build = cache(self._new_build)
        self._claim = cache(self._find_claim)
        self._attempt = cache(self._new_attempt)
        self._outcomes: dict[Hashable, Outcome] = {}

    def outcome(self, file: KernelFile) -> Outcome | None:
        """The worst, over the targets that use this file and the builds that hold it."""
        outcomes = [
            self._attempt(target, suffix, file.name)
            for target in self.output.users(file)
            for suffix in ("asm", "c")
            if self.output.linked(target, file.name, suffix) == file
        ]
        order = ("wrong", "unproved", "proved")
        return min(filter(None, outcomes), key=lambda o: order.index(o.result), default=None)

    def same_function(self, file: KernelFile, other: "Prover") -> bool | None:
        """Whether the other folder's file does what this one is proved to. None if not shown."""
        claim, suffix = self._claim(file.target, file.name), file.path.rpartition(".")[2]
        own = self._attempt(file.target, suffix, file.name)
        if not (isinstance(claim, Claim) and own and own.result == "proved"):
            return None
        result = attempt(claim, other._build(file.target, suffix)).result
        return (
            False if result == "wrong" else (result == "proved" and claim.reach != "part") or None
        )

    def _readable(self, find: Callable[[str], Kernel]) -> Callable[[str], Kernel]:
        @cache
        def kernel(name: str) -> Kernel:
            try:
                return find(name)
            except (UnreadableError, UnsafeError):
                raise UnprovedError(f"{name} is left out, or was not read back") from None

        return kernel

    def _new_reference(self, target: str) -> Program:
        return Program(self._readable(lambda name: self.output.model(target, name)))

    def _new_build(self, target: str, suffix: str) -> Program:
        def kernel(name: str) -> Kernel:
            return self.output.read(self.output.linked(target, name, suffix)).kernel

        @cache
        def shortcut(name: str) -> Shortcut | None:
            claim = self._claim(target, name)
            if not isinstance(claim, Claim) or claim.shortcut is None:
                return None
            outcome = self._attempt(target, suffix, name)
            return claim.shortcut if outcome and outcome.result == "proved" else None

        return Program(self._readable(kernel), shortcut)

    def _find_claim(self, target: str, name: str) -> Claim | Outcome | None:
        path = self.output.linked(target, name, "c").path
        head = _head(self.output.reference.text(path))
        reference = self._reference(target)
        try:
            return claim_for(Subject(reference.kernel(name), head, reference), self.params)
        except (UnprovedError, WrongError) as error:
            return Outcome("unproved", "", why=str(error))

    def _new_attempt(self, target: str, suffix: str, name: str) -> Outcome | None:
        claim = self._claim(target, name)
        if not isinstance(claim, Claim):
            return claim
        calls = CallGraph([self.output.model(target, name)], attrgetter("callees"))
        files = frozenset(self.output.linked(target, one.name, suffix) for one in calls.reached())
        key = name, claim.given, files
        if key not in self._outcomes:
            self._outcomes[key] = attempt(claim, self._build(target, suffix))
        return self._outcomes[key]


def attempt(claim: Claim, program: Program) -> Outcome:
    why = ""
    for sample in (None, *range(_SAMPLES)):
        try:
            claim.prove(program, sample)
        except WrongError as error:
            return Outcome("wrong", claim.statement, claim.reach, str(error))
        except UnprovedError as error:
            why = why or str(error)
        if not why:
            return Outcome("proved", claim.statement, claim.reach)
    return Outcome("unproved", claim.statement, claim.reach, why)
