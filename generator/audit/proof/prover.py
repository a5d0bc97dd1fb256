"""Chooses each kernel's claim by its contract, and tries it on the IR or on edited files."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from typing import Any, Literal, NamedTuple

from ... import contracts
from ...emit.library import Library
from ...ir import Buffer, Contract, Kernel
from ...ir.collecting import collecting_rarely
from ..contents import KernelFile
from ..output import OutputFolder
from ..readers.lifting import UnreadableError, UnsafeError
from .binary_field import polynomial_product_claim, word_product_claim
from .butterflies import level_claim, pass_claim, scaling_claim, tiles_claim
from .claims import Claim, ContractError, Subject
from .combinations import combination_claim, factors_claim
from .dataflow import fingerprint
from .division_steps import division_claim, division_part_claim
from .encoding_order import order_claim
from .executor import CalleeError, Program, Shortcut, UnprovedError, WrongError
from .fft import block_fft_claim, element_fft_claim
from .field_claims import batch_claim, field_claim, product_sum_claim
from .formulas.claims import formula_claim, formula_step_claim
from .helpers import helper_claim, zero_bytes_claim
from .linear_map import linear_map_claim
from .lockstep.bands import bands_claim
from .lockstep.elimination import elimination_claim
from .lockstep.recurrences import exchange_claim, recurrence_claim
from .lockstep.roots import root_step_claim, roots_claim
from .ntt import ntt_claim
from .part_fields import part_claim
from .power_sums import power_sums_claim, syndrome_claim
from .sliced import block_claim
from .subfields import subfield_claim

_SAMPLES = 3  # tried when a proof does not go through, in case that is because the kernel is wrong
_IR = "ir"  # stands for the generator's IR where a build is named by its suffix, "asm" or "c"


class Outcome(NamedTuple):
    result: Literal["proved", "wrong", "unproved"]
    statement: str
    reach: str = ""
    why: str = ""


_CLAIMS: dict[type, Callable[[Subject, Any], Claim | None]] = {
    contracts.FieldOperation: field_claim,
    contracts.FrobeniusPower: field_claim,
    contracts.CoefficientOperation: field_claim,
    contracts.DivisionByCoefficient: field_claim,
    contracts.ProductSum: product_sum_claim,
    contracts.PreparedFactor: product_sum_claim,
    contracts.DivisionPart: division_part_claim,
    contracts.NumberInverse: division_claim,
    contracts.LegendreSymbol: division_claim,
    contracts.HelperOperation: helper_claim,
    contracts.ZeroBytes: zero_bytes_claim,
    contracts.FormulaFunction: formula_claim,
    contracts.FormulaStep: formula_step_claim,
    contracts.SubfieldOperation: subfield_claim,
    contracts.InSubfield: part_claim,
    contracts.BatchInversion: batch_claim,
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
    contracts.CombinationFactors: factors_claim,
    contracts.BlockCombination: combination_claim,
    contracts.MatrixTimesBlocks: bands_claim,
    contracts.MatrixInverse: elimination_claim,
    contracts.MaskedExchange: exchange_claim,
    contracts.ShortestRecurrence: recurrence_claim,
    contracts.EncodingOrder: order_claim,
    contracts.RootStep: root_step_claim,
    contracts.AllRoots: roots_claim,
    contracts.NttScaling: scaling_claim,
    contracts.NttLevel: level_claim,
    contracts.NttTiles: tiles_claim,
    contracts.NttPass: pass_claim,
    contracts.Ntt: ntt_claim,
}


def claim_for(subject: Subject, contract: Contract) -> Claim | None:
    """Returns what to prove, or None if this operation in this field has no proof."""
    if hasattr(contract, "field"):
        if not hasattr(subject.params, "field"):
            return None  # the generator chose the field, so nothing confirms it
        subject.require("field", contract.field)
    claim = _CLAIMS.get(type(contract))
    return claim(subject, contract) if claim else None


def _worst(outcomes: Iterable[Outcome | None]) -> Outcome | None:
    order = ("wrong", "unproved", "proved")
    return min(filter(None, outcomes), key=lambda o: order.index(o.result), default=None)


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
        self._program = cache(self._new_program)
        self._reference = cache(lambda target: Program(_readable(partial(self._built, target))))
        self._claim = cache(self._find_claim)
        self._attempt = cache(self._new_attempt)
        self._fingerprint = cache(self._new_fingerprint)
        self._is_edited = cache(self._find_edits)
        self._outcomes: dict[Hashable, Outcome] = {}

    def of_ir(self, target: str, name: str) -> Outcome | None:
        """Tells whether the generator's IR of a kernel, with all that it calls, is right."""
        return self._attempt(target, _IR, name)

    def remember(self, target: str, name: str, outcome: Outcome | None) -> None:
        """Takes what `of_ir` gave in another prover of the same output."""
        if outcome and isinstance(claim := self._claim(target, name), Claim):
            self._outcomes[self._key(target, name, claim)] = outcome

    def of_function(self, target: str, name: str) -> Outcome | None:
        """Returns the worse outcome for a kernel and its callees, with assembly or without."""
        return _worst(self._attempt(target, suffix, name) for suffix in ("asm", "c"))

    def outcome(self, file: KernelFile) -> Outcome | None:
        """Returns the worst outcome, over the targets and the builds that use this file.

        Where a file and all that it calls are unedited, it is the outcome for their IR. So it
        holds for the file only if that is shown equal to its IR.
        """
        return _worst(
            self._attempt(target, suffix, file.name)
            for target in self.output.users(file)
            for suffix in ("asm", "c")
            if self.output.linked(target, file.name, suffix) == file
        )

    def same_function(self, file: KernelFile, other: "Prover") -> bool | None:
        """Tells whether the other folder's file does what this one is proved to, if known."""
        claim, suffix = self._claim(file.target, file.name), file.path.rpartition(".")[2]
        own = self._attempt(file.target, suffix, file.name)
        if not (isinstance(claim, Claim) and own and own.result == "proved"):
            return None
        theirs = other._claim(file.target, file.name)
        program = other._program(file.target, suffix)
        if not (isinstance(theirs, Claim) and theirs.given == claim.given):
            program = Program(program.kernel)  # its contracts speak of another field or layout
        result = attempt(claim, program).result
        return None if result == "unproved" else result == "proved"

    def _contract(self, target: str, name: str) -> Contract | None:
        part = self.library.parts.get(target)
        return part.units[name].source.contract if part and name in part.units else None

    def _built(self, target: str, name: str) -> Kernel:
        """Gives a kernel's IR, even if `--only` left it out: the conversions define the layout."""
        try:
            return self.output.model(target, name)
        except UnreadableError:
            if name not in self.library.parts[target].units:
                raise
            return self.library.parts[target].units[name].kernel

    def _new_program(self, target: str, build: str) -> Program:
        def kernel(name: str) -> Kernel:
            if build == _IR:
                return self.output.model(target, name)
            return self.output.read(self.output.linked(target, name, build)).kernel

        @cache
        def shortcut(name: str) -> Shortcut | None:
            claim = self._claim(target, name)
            if not isinstance(claim, Claim) or claim.shortcut is None:
                return None
            outcome = self._attempt(target, build, name)
            return claim.shortcut if outcome and outcome.result == "proved" else None

        def lemma(name: str) -> Contract | None:
            if isinstance(claim := self._claim(target, name), Claim) and not claim.serves_callers:
                return None
            outcome = self._attempt(target, build, name)
            if outcome and outcome.result == "wrong":
                raise WrongError(f"it calls {name}, which is wrong")
            if outcome and outcome.result == "unproved":
                raise CalleeError(f"it calls {name}, where {outcome.why}")
            return self._contract(target, name) if outcome else None

        return Program(_readable(kernel), shortcut, lemma, partial(self._contract, target))

    def _find_claim(self, target: str, name: str) -> Claim | Outcome | None:
        contract = self._contract(target, name)
        if contract is None:
            return None
        reference, units = self._reference(target), self.library.parts[target].units
        result = units["mul"].source.params[0] if "mul" in units else None
        size = result.size or 0 if isinstance(result, Buffer) else 0
        decoding = self._contract(target, "from_bytes")
        layout, parts = (getattr(decoding, key, None) for key in ("layout", "parts"))
        is_public = any(one.name == name for one in self.library.family.public_functions())
        is_its_own = isinstance(contract, contracts.FieldOperation) and contract.operation == name
        try:
            # A public function is the kernel of its name. A scheme may use the name otherwise.
            if is_public and name in contracts.FIELD_OPERATIONS and not is_its_own:
                raise ContractError(f"its contract is not that of {name}")
            model, params = reference.kernel(name), self.library.spec.params
            stride = self.library.family.object_sizes().get("element", size)
            drivers = self.library.parts[target].variant.plain_drivers
            driver = next((one for one in drivers if one.kernel.name == name), None)
            if driver and driver.function != getattr(contract, "function", None):
                raise ContractError(f"its contract is not that of {driver.function}")
            compiled = units[name].compiled
            subject = Subject(
                model, reference, params, size, layout, stride, compiled, driver, parts
            )
            return claim_for(subject, contract)
        except ContractError as error:
            return Outcome("wrong", "what the spec asks for", why=str(error))
        except (UnprovedError, WrongError) as error:
            return Outcome("unproved", "", why=str(error))

    def _new_fingerprint(self, target: str, name: str) -> Hashable:
        kernel = self.output.model(target, name)
        return fingerprint(kernel, partial(self._fingerprint, target))

    def _find_edits(self, target: str, build: str, name: str) -> bool:
        path = self.output.linked(target, name, build).path
        if self.output.entries.get(path) != self.output.reference.entries.get(path):
            return True
        callees = self.output.model(target, name).callees
        return any(self._is_edited(target, build, callee.name) for callee in callees)

    def _key(self, target: str, name: str, claim: Claim) -> Hashable:
        """Kernels with equal keys have the same proof, whichever their targets."""
        return self._contract(target, name), claim.given, self._fingerprint(target, name)

    def _new_attempt(self, target: str, build: str, name: str) -> Outcome | None:
        claim = self._claim(target, name)
        if not isinstance(claim, Claim):
            return claim
        if build != _IR:
            if self._is_edited(target, build, name):
                return attempt(claim, self._program(target, build))
            return self.of_ir(target, name)
        key = self._key(target, name, claim)
        if key not in self._outcomes:
            self._outcomes[key] = attempt(claim, self._program(target, _IR))
        return self._outcomes[key]


@collecting_rarely()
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
