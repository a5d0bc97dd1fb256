"""Chooses each kernel's claim by its contract, and tries it on the files that a build links."""

from collections.abc import Callable, Hashable
from functools import cache, partial
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from ... import contracts
from ...algebra.binary_field import BinaryField
from ...emit.call_graph import CallGraph
from ...emit.library import Library
from ...ir import Contract, Kernel
from ..contents import KernelFile
from ..output import OutputFolder
from ..readers.lifting import UnreadableError, UnsafeError
from .binary_field import binary_field_claim, polynomial_product_claim, word_product_claim
from .claims import Claim, ContractError, Subject
from .executor import Program, Shortcut, UnprovedError, WrongError
from .fft import block_fft_claim, element_fft_claim
from .linear_map import linear_map_claim
from .odd_field import odd_field_claim
from .power_sums import power_sums_claim, syndrome_claim
from .sliced import block_claim

_SAMPLES = 3  # tried when a proof does not go through, in case that is because the kernel is wrong


class Outcome(NamedTuple):
    result: Literal["proved", "wrong", "unproved"]
    statement: str
    reach: str = ""
    why: str = ""


def _field_claim(
    subject: Subject, contract: contracts.FieldOperation | contracts.FrobeniusPower
) -> Claim | None:
    if isinstance(contract.field, BinaryField):
        return binary_field_claim(subject, contract.field.modulus, contract)
    return odd_field_claim(subject, contract.field, contract)


_CLAIMS: dict[type, Callable[[Subject, Any], Claim | None]] = {
    contracts.FieldOperation: _field_claim,
    contracts.FrobeniusPower: _field_claim,
    contracts.WordProduct: word_product_claim,
    contracts.PolynomialProduct: polynomial_product_claim,
    contracts.BlockOperation: block_claim,
    contracts.BlocksFromElements: block_claim,
    contracts.ElementsFromBlocks: block_claim,
    contracts.BlockFFT: block_fft_claim,
    contracts.ElementFFT: element_fft_claim,
    contracts.PowerSums: power_sums_claim,
    contracts.GoppaSyndrome: syndrome_claim,
    contracts.BlockMatrixProduct: linear_map_claim,
}


def claim_for(subject: Subject, contract: Contract) -> Claim | None:
    """Returns what to prove, or None if this operation in this field has no proof."""
    if hasattr(contract, "field"):
        if not hasattr(subject.params, "field"):
            return None  # the generator chose the field, so nothing confirms it
        subject.require("field", contract.field)
    name = subject.model.name  # a public function is the kernel of its name
    if name in contracts.FIELD_OPERATIONS and getattr(contract, "operation", None) != name:
        raise ContractError(f"its contract is not that of {name}")
    return _CLAIMS[type(contract)](subject, contract)


def _readable(find: Callable[[str], Kernel]) -> Callable[[str], Kernel]:
    """Makes a kernel that cannot be read end the proof that needs it, and not `verify`."""

    @cache
    def kernel(name: str) -> Kernel:
        try:
            return find(name)
        except (UnreadableError, UnsafeError):
            raise UnprovedError(f"{name} is left out, or was not read back") from None

    return kernel


class Prover:
    """Takes the contracts and the parameters from `library`, a regeneration of the output."""

    def __init__(self, output: OutputFolder, library: Library) -> None:
        self.output, self.library = output, library
        self._reference = cache(self._new_reference)
        self._build = cache(self._new_build)
        self._claim = cache(self._find_claim)
        self._attempt = cache(self._new_attempt)
        self._outcomes: dict[Hashable, Outcome] = {}

    def outcome(self, file: KernelFile) -> Outcome | None:
        """Returns the worst outcome, over the targets and the builds that use this file."""
        outcomes = [
            self._attempt(target, suffix, file.name)
            for target in self.output.users(file)
            for suffix in ("asm", "c")
            if self.output.linked(target, file.name, suffix) == file
        ]
        order = ("wrong", "unproved", "proved")
        return min(filter(None, outcomes), key=lambda o: order.index(o.result), default=None)

    def same_function(self, file: KernelFile, other: "Prover") -> bool | None:
        """Tells whether the other folder's file does what this one is proved to, if known."""
        claim, suffix = self._claim(file.target, file.name), file.path.rpartition(".")[2]
        own = self._attempt(file.target, suffix, file.name)
        if not (isinstance(claim, Claim) and own and own.result == "proved"):
            return None
        result = attempt(claim, other._build(file.target, suffix)).result
        if result == "wrong":
            return False
        return True if result == "proved" and claim.reach != "part" else None

    def _new_reference(self, target: str) -> Program:
        return Program(_readable(partial(self.output.model, target)))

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

        return Program(_readable(kernel), shortcut)

    def _find_claim(self, target: str, name: str) -> Claim | Outcome | None:
        part = self.library.parts.get(target)
        contract = part.units[name].source.contract if part and name in part.units else None
        if contract is None:
            return None
        reference, params = self._reference(target), self.library.spec.params
        try:
            return claim_for(Subject(reference.kernel(name), reference, params), contract)
        except ContractError as error:
            return Outcome("wrong", "what the spec asks for", why=str(error))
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
