"""Shows that the constant-time root finder is the algorithm of root_reference.py.

Each kernel is run on terms for every degree up to a limit, beside its rule. Both take the results
of another step as unknowns that depend only on its inputs, so no run is long.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ... import contracts
from ...interface import PlainDriver
from ...ir import Contract, Kernel
from ...ir.program import as_c_int
from .claims import Case, Claim, ContractError, Sample, Subject, run_case
from .diagrams import DiagramDomain
from .elements import HeldField
from .executor import Executor, Program, Region, UnprovedError, View
from .field_claims import held_field
from .lockstep.runs import plain_driver
from .root_reference import STEPS, all_roots, ordered
from .term_calls import ElementSpan, TermCalls, public
from .terms import ElementTerm, Terms, Word

_MOST_DEGREE = 16
_MOST_TERMS = 2**20  # that the steps of one run give, which lowers the degree for a large field

_RootContract = contracts.RootStep | contracts.AllRoots


def _most_degree(subject: Subject, contract: _RootContract) -> int:
    affordable = _MOST_TERMS // (contract.tests * contract.field.order.bit_length())
    most: int = min(subject.parameter("roots_degree"), _MOST_DEGREE, affordable)
    if most < min(2, subject.parameter("roots_degree")):
        raise UnprovedError("its field is too large for a proof of root finding")
    return most


def _scalars(contract: contracts.RootStep, most: int) -> list[list[int]]:
    """Lists the degrees for which a step is proved, with the width if it takes one."""
    degrees = range(STEPS[contract.name].least_degree, most + 1)
    if contract.name == "square":
        return [[degree, width] for degree in degrees for width in (1, contract.tests)]
    return [[degree] for degree in degrees]


def _shape(contract: contracts.RootStep, scalars: Sequence[int]) -> tuple[int, int]:
    return scalars[0], scalars[1] if scalars[1:] else contract.tests


class _StepTerms(Terms):
    def step(
        self, name: contracts.RootStepName, degree: int, width: int, *inputs: list[ElementTerm]
    ) -> list[Any]:
        def make() -> list[Any]:
            counts = (argument.gives for argument in STEPS[name].arguments(degree, width))
            given = [self.unknowns(count) for count in counts if count is not None]
            return [*given, self.flag(object())] if STEPS[name].has_flag else given

        return self.once((name, *map(tuple, inputs)), make)


class _RootCalls(TermCalls):
    terms: _StepTerms

    def __init__(self, subject: Subject, field: HeldField) -> None:
        super().__init__(_StepTerms(field.p), field, subject.stride)
        self._subject = subject

    def by_contract(
        self, contract: Contract | None, kernel: Kernel, args: Sequence[Any]
    ) -> Word | None:
        if isinstance(contract, contracts.RootStep):
            return self._step(contract, args)
        if not isinstance(contract, contracts.EncodingOrder):
            return super().by_contract(contract, kernel, args)
        *views, mask = args
        if self.word(lambda mask: mask in (0, 2**64 - 1), mask) != 1:
            raise UnprovedError(f"it passes {kernel.name} a word that is no mask")
        self.require_apart(kernel.name, [ElementSpan(view, 1) for view in views])
        (x,), (y,) = map(self.read, views)
        results = ordered(self.terms, x, y, self.word(bool, mask))
        for view, result in zip(views, results, strict=True):
            self.write(view, [result])
        return None

    def _step(self, contract: contracts.RootStep, args: Sequence[Any]) -> Word | None:
        views, name = [arg for arg in args if isinstance(arg, View)], contract.name
        scalars = list(map(public, args[len(views) :]))
        if scalars not in _scalars(contract, _most_degree(self._subject, contract)):
            raise UnprovedError(f"it calls {name} for a degree that its proof does not cover")
        shape = _shape(contract, scalars)
        pairs = list(zip(views, STEPS[name].arguments(*shape), strict=True))
        self.require_apart(name, [ElementSpan(view, argument.room) for view, argument in pairs])
        inputs = [self.read(view, one.reads) for view, one in pairs if one.reads is not None]
        results = iter(self.terms.step(name, *shape, *inputs))
        for view, argument in pairs:
            if not argument.is_kept:
                given = [] if argument.gives is None else next(results)
                self.write(view, given + [None] * (argument.room - len(given)))
        flag: Word | None = next(results, None)
        return flag

    def expect(self, view: View, values: list[ElementTerm]) -> None:
        if self.read(view, len(values)) != values:
            raise UnprovedError(f"{view.memory.name} is not found to be that of the reference")

    def expect_result(self, result: object, expected: Word) -> None:
        if self.word(lambda found, wanted: as_c_int(found) == wanted, result, expected) != 1:
            raise UnprovedError("its result is not found to be that of the reference")


def _claim(
    subject: Subject,
    contract: _RootContract,
    statement: str,
    runs: Sequence[Any],
    run: Callable[[Executor, _RootCalls, Any], None],
) -> Claim:
    field, work = held_field(subject, contract.field), subject.driver and subject.driver.work

    def prove(program: Program, sample: Sample) -> None:
        for each in runs if sample is None else ():
            domain = _RootCalls(subject, field)
            run(Executor(program, domain), domain, each)

    return Claim(statement, prove, given=(field, subject.stride, len(runs), work))


def root_step_claim(subject: Subject, contract: contracts.RootStep) -> Claim:
    step, most = STEPS[contract.name], _most_degree(subject, contract)

    def run(executor: Executor, domain: _RootCalls, scalars: list[int]) -> None:
        arguments = step.arguments(*_shape(contract, scalars))
        firsts = [domain.terms.unknowns(argument.reads or 0) for argument in arguments]
        parts = [
            (domain.holding(param.name, argument.room, first), argument, first)
            for param, argument, first in zip(subject.model.params, arguments, firsts, strict=False)
        ]
        result = executor.run(subject.model.name, [*(view for view, _, _ in parts), *scalars])
        inputs = (first for _, argument, first in parts if argument.reads is not None)
        expected = iter(step.rule(domain.terms, *inputs))
        for view, argument, first in parts:
            if argument.is_kept or argument.gives is not None:
                domain.expect(view, first if argument.is_kept else next(expected))
        if step.has_flag:
            domain.expect_result(result, next(expected))

    statement = f"the step {contract.name} of the reference root finder, up to degree {most}"
    return _claim(subject, contract, statement, _scalars(contract, most), run)


def _work_bytes(driver: PlainDriver, degree: int) -> int:
    """Evaluates a formula that is the regeneration's, and not the folder's."""
    return int(eval(driver.work, {"__builtins__": {}}, {"degree": degree}))


def roots_claim(subject: Subject, contract: contracts.AllRoots) -> Claim:
    is_binary, most = contract.field.characteristic == 2, _most_degree(subject, contract)
    if is_binary == bool(contract.shifts) or any(b"".join(contract.shifts[:1])):
        raise ContractError("its contract has tests that do not suit the field")
    driver, limit = plain_driver(subject), subject.parameter("roots_degree")
    does_more = driver.multiples or driver.idle or driver.errors or driver.answer
    is_named = [param.name for param in subject.model.params] == ["roots", "f", "work", "degree"]
    if driver.limits != (("degree", limit),) or does_more or not is_named:
        raise ContractError("its driver does not pass on just the degrees of the spec")
    if not driver.allocates and _work_bytes(driver, limit) > driver.stack:
        raise ContractError("its driver gives it too little work space")

    def run(executor: Executor, domain: _RootCalls, degree: int) -> None:
        given = domain.terms.unknowns(degree + 1)
        expected, count = all_roots(domain.terms, contract, given)
        room = _work_bytes(driver, degree) // subject.stride
        for is_in_place in (False, True):
            f, work = domain.holding("f", degree + 1, given), domain.holding("work", room)
            roots = f if is_in_place else domain.holding("roots", degree)
            result = executor.run(subject.model.name, [roots, f, work, degree])
            domain.expect(roots, expected)
            domain.expect(f, expected + given[-1:] if is_in_place else given)
            domain.expect_result(result, count)

    error = "" if is_binary else ", or the error for two that no test tells apart"
    statement = (
        f"the distinct roots in rising order{error}, up to degree {most}, trusting Bernstein and "
        "Yang's theorem on division steps and four facts about finite fields"
    )
    return _claim(subject, contract, statement, range(most + 1), run)


class _Encodings(DiagramDomain):
    """It follows a kernel that encodes two elements, and ends by swapping them or not."""

    def __init__(self, field: HeldField) -> None:
        super().__init__()
        self.size = field.encoded_size
        self.places = [View(Region(name, field.stride)) for name in "ab"]
        bits = [self.unknown() for _ in range(16 * self.size)]
        self.encodings, self.swap = [bits[::2], bits[1::2]], list[int]()

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.lemma(name)
        is_next = isinstance(contract, contracts.FieldOperation) and not self.swap
        operation = getattr(contract, "operation", None) if is_next else None
        if operation == "to_bytes" and args[1] in self.places:
            executor.store(
                args[0], self.size, self.encodings[self.places.index(args[1])], self.size
            )
        elif operation == "cswap" and args[:2] == self.places and args[2] is not None:
            self.swap = [self.any(self.bits(args[2], 32))]
        else:
            raise UnprovedError(f"its call of {name} is not followed")
        return True


def order_claim(subject: Subject, contract: contracts.EncodingOrder) -> Claim:
    field = held_field(subject, contract.field)

    def make() -> Case:
        domain = _Encodings(field)
        wanted, (first, second) = domain.unknown(), domain.encodings

        def check(_: object) -> None:
            swap = domain.choose(wanted, domain.is_below(second, first), 0)
            if domain.swap != [swap] or any(place.memory.written for place in domain.places):
                raise UnprovedError("its swap is not found to follow the encodings")

        return Case(domain, [*(place.memory for place in domain.places), [wanted] * 64], check)

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            run_case(program, subject.model.name, make)

    return Claim("a swap if a has the greater encoding", prove, given=field)
