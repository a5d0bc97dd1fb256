"""States the claims about GF(p^n) for a large p, in limbs or in the digits of an AMNS.

A kernel runs with all that it calls. Each coefficient of a result must be in the layout, and equal
modulo p to the statement's polynomial in the inputs' digits.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import isqrt
from typing import Any

import flint

from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...contracts import (
    CoefficientOperation,
    FieldOperation,
    FieldOperationName,
    PreparedFactor,
    ProductSum,
)
from ...ir import Buffer
from .array_claims import ON_ARRAYS, MakeElements, array_claim
from .bases import tower_basis
from .claims import Case, Claim, ContractError, Sample, Subject, run_case
from .elements import require_allowed_overlaps
from .exact import Whole, form_of
from .executor import Executor, Program, Region, UnprovedError, View, WrongError
from .lanes import lane
from .large_arrays import LargeElements
from .large_calls import ContractCase
from .large_layout import LargeCase, LargeLayout
from .quadratics import Quadratic, linear_sum
from .statements import STATEMENTS, Extension, FieldContract, operation_of
from .subfields import whole_inverse_claim
from .wide_sums import has_kernel
from .zero_tests import Recording, zero_test

_LARGEST_ELEMENT = 4096  # bytes; the time for a product grows with their square
_SAMPLED_BYTES = 2048  # of the elements that one sample stands for, since lost carries are rare
_Make = Callable[[Sample], Case]


def _expect_result(result: Any, expected: int) -> None:
    if not isinstance(result, int):
        raise UnprovedError("its result is not found to be constant")
    if (result - expected) % 2**32:
        raise WrongError(f"its result is not {expected}")


class _Refusal(LargeCase):
    """No value that a callee writes matters to a refusal."""

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        pairs = zip(executor.program.kernel(name).params, args, strict=True)
        written = [(p.size, a) for p, a in pairs if isinstance(p, Buffer) and p.role != "in"]
        if any(size is None for size, _ in written):
            return False
        for size, view in written:
            executor.store(view, size or 0, None, size or 0)
        return True


class _Division(ContractCase):
    """The inverse of the divisor is an unknown, which the call of a proved kernel brings in."""

    divisor: Quadratic
    inverse: Quadratic | None = None

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.lemma(name)
        if not (isinstance(contract, CoefficientOperation) and contract.operation == "inv"):
            return super().call(executor, name, args)
        size = self.layout.digits.stride
        base = self.layout._replace(degree=1, size=size)
        require_allowed_overlaps(executor.program.kernel(name), args, size)
        self.expect(args[1].memory, base, [self.divisor], executor.place(args[1], size, False))
        (self.inverse,), lanes = self.element(base)
        executor.store(args[0], size, lanes, size)
        return True


class _Claims:
    def __init__(self, subject: Subject, layout: LargeLayout, contract: FieldContract) -> None:
        assert isinstance(contract.field, OddField)
        self.subject, self.layout, self.contract = subject, layout, contract
        self.p = layout.p
        self.encoded = LargeLayout.encoded(contract.field, operation_of(contract) == "from_bytes")
        self.radix = layout.digits.radix % self.p
        modulus = contract.field.modulus if layout.degree > 1 else (0, 1)
        bases = layout.tower, tower_basis(subject) if layout.degree > 1 else None
        self.extension = Extension[Quadratic](self.p, modulus, linear_sum, Quadratic.times, *bases)

    def _scaled(self, coefficients: Sequence[Quadratic], power: int) -> list[Quadratic]:
        """Multiplies by that power of the radix."""
        return [linear_sum([(pow(self.radix, power, self.p), c)]) for c in coefficients]

    def _result(self, contract: FieldContract, inputs: Sequence[Any]) -> list[Quadratic]:
        powers = {"from_bytes": 1, "to_bytes": -1, "mul": -1, "sqr": -1}
        result = self.extension.result(contract, inputs)
        return self._scaled(result, powers.get(operation_of(contract), 0))

    def elements(self, sample: Sample, _: int) -> LargeElements:
        def rule(operation: FieldOperationName, inputs: Sequence[Any]) -> list[Quadratic]:
            return self._result(FieldOperation(operation, self.contract.field), inputs)

        return LargeElements((self.layout, self.encoded), self.subject.stride, rule, sample)

    def coefficients(self, sample: Sample, _: int) -> LargeElements:
        """Returns the domain for sums of arrays, which take each coefficient on its own."""
        layout = self.layout._replace(degree=1, size=self.layout.digits.stride)

        def rule(operation: FieldOperationName, inputs: Sequence[Any]) -> list[Quadratic]:
            (a,), (b,) = inputs
            return [linear_sum([(1, a), (1 if operation == "add" else -1, b)])]

        return LargeElements((layout, layout), layout.size, rule, sample)

    def formula(self, sample: Sample) -> Case:
        """Makes the case of a kernel from elements to an element."""
        case, operation = ContractCase(self.layout, sample), operation_of(self.contract)
        source = self.encoded if operation == "from_bytes" else self.layout
        target = self.encoded if operation == "to_bytes" else self.layout
        inputs = {name: case.element(source) for name in "ab"[: len(self.subject.sizes) - 1]}
        r = Region("r", target.size)

        def check(result: Any) -> None:
            r.require_written()
            case.expect(r, target, self._result(self.contract, [x for x, _ in inputs.values()]))
            if operation == "from_bytes":
                _expect_result(result, 0)

        held = (case.holding(name, source.size, [lanes]) for name, (_, lanes) in inputs.items())
        return Case(case, [r, *held], check)

    def product_sum(self, program: Program, contract: ProductSum, sample: Sample) -> Case:
        case, size = ContractCase(self.layout, sample), self.layout.size
        factors = [case.element(self.layout) for _ in contract.factors]
        r, inputs = Region("r", size), list[Region]()
        for i in range(2 if contract.stride else len(factors)):
            pairs = zip(contract.factors, factors, strict=True)
            held = [lanes for (source, _), (_, lanes) in pairs if source == i]
            inputs.append(case.holding(f"input {i}", contract.stride or size, held, size))
        for i in contract.prepared:
            element, inputs[i] = inputs[i], Region(f"input {i}", contract.prepared_size)
            Executor(program, case).run(PreparedFactor.name, [View(inputs[i]), View(element)])

        def check(_: Any) -> None:
            r.require_written()
            pairs = zip(factors[::2], factors[1::2], strict=True)
            products = [self._result(self.contract, [a, b]) for (a, _), (b, _) in pairs]
            columns = zip(*products, strict=True)
            case.expect(r, self.layout, [linear_sum([(1, x) for x in one]) for one in columns])

        return Case(case, [r, *inputs], check)

    def refusal(self, coefficient: int, sample: Sample) -> Case:
        """Makes the case in which this coefficient is too large, and the others are anything."""
        case, size = _Refusal(self.layout, sample), self.encoded.digits.stride
        r, source = Region("r", self.layout.size), Region("in", self.encoded.size)
        # Where coefficients are single words, a refusal may have to cancel the others.
        for i in range(self.layout.degree) if size <= 8 else [coefficient]:
            number = case.given(self.p if i == coefficient else 0, 256**size - 1)
            source.write(
                i * size, size, case.gather([(lane(0, 8 * size, number), 0, size)], size), size
            )

        def check(result: Any) -> None:
            _expect_result(result, -1)
            r.require_written()
            if r.read(case, 0, r.size, r.size) != 0:
                raise UnprovedError("r is not found to be 0 after a refusal")

        return Case(case, [r, source], check)

    def from_uint(self, sample: Sample) -> Case:
        case, r = LargeCase(self.layout, sample), Region("r", self.layout.size)
        value = case.given(0, 2**64 - 1)
        expected = [form_of(value), *[form_of(0)] * (self.layout.degree - 1)]
        args = [r, case.gather([(lane(0, 64, value), 0, 8)], 8)]
        return Case(case, args, lambda _: case.expect(r, self.layout, self._scaled(expected, 1)))

    def division(self, sample: Sample) -> Case:
        case = _Division(self.layout, sample)
        (divisor, first), (dividend, second) = case.element(self.layout), case.element(self.layout)
        r, a = (case.holding(x, self.layout.size, [v]) for x, v in (("r", first), ("a", second)))
        case.divisor = divisor[0]

        def check(_: Any) -> None:
            if case.inverse is None:
                raise UnprovedError("it calls no proved inversion")
            case.expect(r, self.layout, self._scaled([c.times(case.inverse) for c in dividend], -1))

        return Case(case, [r, a], check)

    def equality(self, _: Sample) -> Case:
        """Makes the case of `equal`, where many digits stand for one element.

        It must test, for each coefficient, digits that stand for a multiple of the difference. They
        must be so short that they are all zero if they stand for 0.
        """
        case, d, p = LargeCase(self.layout, None), self.layout.digits, self.p
        (a, first), (b, second) = case.element(self.layout), case.element(self.layout)
        dual = _dual_basis(self.layout)

        def check(result: Any) -> None:
            tested = dict(self._tested_digits(case, result))
            if sorted(tested) != list(range(self.layout.degree * d.count)):
                raise UnprovedError("it does not test a number for each digit")
            for i, (x, y) in enumerate(zip(a, b, strict=True)):
                digits = [form_of(tested[i * d.count + k]) for k in range(d.count)]
                value = linear_sum([(pow(d.base, k, p), one) for k, one in enumerate(digits)])
                first = dict(value.terms()).get((0, 1 + i * d.count), 0)
                unit = first * pow(2, -value.shift, p) % p
                if not (unit and case.are_congruent(value, linear_sum([(unit, x), (-unit, y)]))):
                    raise UnprovedError("it tests no multiple of the difference")
                for column in dual:
                    low, high = case.ranges.bounds(
                        linear_sum(list(zip(column, digits, strict=True)))
                    )
                    if max(-low, high) >= p:
                        raise UnprovedError("the digits that it tests may be too long")

        size = self.layout.size
        inputs = [case.holding("a", size, [first]), case.holding("b", size, [second])]
        return Case(Recording(case), inputs, check)

    def _tested_digits(self, case: LargeCase, result: Any) -> Iterator[tuple[int, Whole]]:
        """Yields each number that is tested for zero, with the digit of a that it stands for."""
        width, seen = 8 * self.layout.digits.digit_bytes, dict[int, Quadratic]()
        for value, mask in zero_test(result, 1, 0).sources():
            for at in range(0, mask.bit_length(), width):
                own = (mask >> at) % (1 << width)
                if not own or (n := case.integer(value, at, width)) == 0:
                    continue
                first = min((j for (_, j), _ in form_of(n).terms() if j), default=0) - 1
                if own != (1 << width) - 1 or seen.setdefault(first, form_of(n)) != form_of(n):
                    raise UnprovedError("it tests more than one whole number for each digit")
                yield first, n


def _dual_basis(layout: LargeLayout) -> list[list[int]]:
    """Returns independent columns. Times digits that stand for 0, each gives a multiple of p."""
    d, p = layout.digits, layout.p
    is_square = len(d.basis) == d.count and all(len(row) == d.count for row in d.basis)
    values = (sum(c * pow(d.base, k, p) for k, c in enumerate(row)) for row in d.basis)
    if not is_square or any(value % p for value in values):
        raise UnprovedError("the layout has no basis of the digits that stand for 0")
    basis = flint.fmpz_mat([list(row) for row in d.basis])
    if abs(basis.det()) != p:
        raise UnprovedError("the layout's basis leaves out some digits that stand for 0")
    inverse: Any = basis.inv()
    return [[int(c) for c in column] for column in (inverse * p).transpose().tolist()]


def large_elements(subject: Subject, layout: LargeLayout, contract: FieldContract) -> MakeElements:
    return _Claims(subject, layout, contract).elements


def _sampled_once(claim: Claim) -> Claim:
    """Skips all samples but the first, for elements whose every product takes seconds to follow."""

    def prove(program: Program, sample: Sample) -> None:
        if sample in (None, 0):
            claim.prove(program, sample)

    return claim._replace(prove=prove)


def large_field_claim(
    subject: Subject, layout: LargeLayout, contract: FieldContract
) -> Claim | None:
    claims, operation = _Claims(subject, layout, contract), operation_of(contract)
    if operation in ("add_many", "sub_many"):
        return array_claim(subject, operation, claims.coefficients, layout, layout.degree)
    if operation in ON_ARRAYS:
        claim = array_claim(subject, operation, claims.elements, layout)
        return _sampled_once(claim) if layout.size > _LARGEST_ELEMENT else claim
    if operation == "inv" and layout.degree > 1:
        assert isinstance(contract.field, OddField)
        return whole_inverse_claim(subject, contract.field, layout.tower)
    special: dict[str, list[_Make]] = {
        "from_bytes": [claims.formula, *(partial(claims.refusal, i) for i in range(layout.degree))],
        "from_uint": [claims.from_uint],
        "divide": [claims.division],
        "equal": [claims.equality] if layout.digits.limits else [],
        "inv": [],
    }
    cases = special.get(operation, [claims.formula])
    if operation not in STATEMENTS or not cases:
        return None

    def prove(program: Program, sample: Sample) -> None:
        _run_cases(program, subject.model.name, layout, cases, sample)

    return Claim(STATEMENTS[operation], prove, given=layout)


def large_sum_claim(
    subject: Subject, layout: LargeLayout, contract: ProductSum | PreparedFactor
) -> Claim:
    """A prepared factor has no layout of its own: it is whatever its kernel makes of an element.

    So that kernel runs before each sum that takes one. Its own claim is that of all those sums,
    since an edit to it may break any of them.
    """
    claims = _Claims(subject, layout, FieldOperation("mul", contract.field))
    if isinstance(contract, PreparedFactor):
        statement, sums = "what products take for the factor a", contract.users
    else:
        statement, sums = f"the sum of {contract.terms} products", [contract]
    first = sums[0]
    is_known = not first.prepared or first in PreparedFactor(first.field, first.prepared_size).users
    if subject.model.name != contract.name or not is_known:
        raise ContractError(f"its contract is not that of {subject.model.name}")

    def prove(program: Program, sample: Sample) -> None:
        present = [
            one
            for one in sums
            if has_kernel(subject.reference, one.name) and has_kernel(program, one.name)
        ]
        if not present:
            raise UnprovedError("its products are left out, or were not read back")
        for one in present:
            if sample is None:
                _require_short_factors(one, layout)
            if (one, layout) not in program.shared_proofs:
                make = partial(claims.product_sum, program, one)
                _run_cases(program, one.name, layout, [make], sample)
            if sample is None:
                program.shared_proofs.add((one, layout))

    return Claim(statement, prove, given=(layout, subject.reference) if first.prepared else layout)


def _require_short_factors(contract: ProductSum, layout: LargeLayout) -> None:
    """A sum may take as much time and memory as the largest product that is proved."""
    largest = isqrt(_LARGEST_ELEMENT**2 // contract.terms)
    if layout.size > largest:
        raise UnprovedError(f"such a sum is proved for elements of up to {largest} bytes")


def _run_cases(
    program: Program, name: str, layout: LargeLayout, cases: Sequence[_Make], sample: Sample
) -> None:
    if layout.size > _LARGEST_ELEMENT:
        raise UnprovedError(f"elements are proved up to {_LARGEST_ELEMENT} bytes")
    many = ceil_div(_SAMPLED_BYTES, layout.size)
    for one in [None] if sample is None else range(sample * many, (sample + 1) * many):
        for make in cases:
            run_case(program, name, partial(make, one))
