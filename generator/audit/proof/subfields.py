"""Proves an inverse through subfields, one level at a time.

Let c be a product of conjugates of a, which is 0 only if a is. A kernel must pass a c to a proved
inversion in some subfield, and return c times the result. That is 1 / a, or 0 for 0. Results of
proved callees are new unknowns, so no polynomial has a degree above 2.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...algebra.odd_field import OddField
from ...contracts import CoefficientOperation, SubfieldOperation
from .bases import Basis
from .claims import Case, Claim, ContractError, Sample, Subject, run_case
from .elements import require_allowed_overlaps
from .executor import Executor, Program, Region, UnprovedError, View
from .large_layout import LargeCase, LargeLayout
from .quadratics import Quadratic, linear_sum
from .statements import STATEMENTS, Extension

Flat = list[Quadratic]


class _Level(LargeCase):
    """Runs a kernel (r, a) on coordinates in a basis. Each quantity is times the radix."""

    signed_sums = True

    def __init__(self, layout: LargeLayout, field: OddField, basis: Basis, sample: Sample) -> None:
        super().__init__(layout, sample)
        self.field, self.basis = field, basis
        self.flat = Extension[Quadratic](self.p, field.modulus, linear_sum, Quadratic.times)
        self.a, lanes = self._unknown(basis)
        size = self._layout(basis).size
        self.buffers = Region("r", size), self.holding("a", size, [lanes])
        self.cofactor: Flat | None = None
        self.inverse: Flat | None = None

    def _layout(self, basis: Basis) -> LargeLayout:
        count = len(basis.elements)
        return self.layout._replace(degree=count, size=count * self.layout.digits.stride)

    def _unknown(self, basis: Basis) -> tuple[Flat, Any]:
        coordinates, lanes = self.element(self._layout(basis))
        return basis.to_flat(coordinates, linear_sum), lanes

    def _product(self, a: Flat, b: Flat) -> Flat:
        scale = pow(self.layout.digits.radix, -1, self.p)
        return [linear_sum([(scale, c)]) for c in self.flat.multiplied(a, b)]

    def _expect(self, memory: Region, at: int, basis: Basis, value: Flat) -> None:
        coordinates = basis.from_flat(value, linear_sum)
        if not all(map(self.are_congruent, basis.to_flat(coordinates, linear_sum), value)):
            raise UnprovedError("a value is not found to lie in its subfield")
        self.expect(memory, self._layout(basis), coordinates, at)

    def _call(
        self, executor: Executor, name: str, args: Sequence[View], basis: Basis, given: Flat
    ) -> Flat:
        """Checks a callee's input, and returns its result."""
        size = self._layout(basis).size
        require_allowed_overlaps(executor.program.kernel(name), args, size)
        self._expect(args[1].memory, executor.place(args[1], size, False), basis, given)
        result, lanes = self._unknown(basis)
        executor.store(args[0], size, lanes, size)
        return result

    def _is_subfield(self, basis: Basis) -> bool:
        """Tells whether a basis of m elements spans all that the power p^m leaves alone."""
        rows = [list(map(Quadratic.constant, row)) for row in basis.rows]
        images = (zip(self.flat.substituted(row, len(rows)), row, strict=True) for row in rows)
        return all(self.are_congruent(*pair) for image in images for pair in image)

    def _norm(self, below: Basis) -> Flat:
        """Returns a c. An unknown c hides that the upper coordinates are 0, as they must be."""
        own, count = self.basis, len(below.elements)
        if count == len(own.elements) and self.cofactor is None:
            return self.a
        if self.cofactor is None:
            self.cofactor = self.flat.substituted(self.a, count)
            return self._product(self.a, self.cofactor)
        is_cubic = len(own.elements) == 3 * count and own.elements[:count] == below.elements
        if not (is_cubic and self._is_subfield(own) and self._is_subfield(below)):
            raise UnprovedError("its norm is not found to lie in the level below")
        coordinates = own.from_flat(self._product(self.a, self.cofactor), linear_sum)
        return below.to_flat(coordinates[:count], linear_sum)

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.lemma(name)
        if self.inverse or not isinstance(contract, SubfieldOperation | CoefficientOperation):
            return False
        basis = Basis(self.p, self.field.degree, getattr(contract, "basis", (1,)))
        if contract.operation == "cofactor" and basis.elements == self.basis.elements:
            self.cofactor = self._call(executor, name, args, basis, self.a)
        elif contract.operation == "inv":
            self.inverse = self._call(executor, name, args, basis, self._norm(basis))
        else:
            return False
        return True

    def check(self, operation: str, _: Any) -> None:
        if operation == "cofactor":
            step = len(self.basis.elements) // 3
            result = self._product(*(self.flat.substituted(self.a, i * step) for i in (1, 2)))
        elif self.inverse is None:
            raise UnprovedError("it calls no proved inversion")
        else:
            result = self._product(self.cofactor, self.inverse) if self.cofactor else self.inverse
        self.buffers[0].require_written()
        self._expect(self.buffers[0], 0, self.basis, result)


def _claim(subject: Subject, field: OddField, basis: Basis, operation: str) -> Claim:
    if subject.layout is None:
        raise ContractError("its field is not held in limbs or digits")
    layout = LargeLayout.of(field.characteristic, 1, subject.layout, subject.layout.stride)

    def make(sample: Sample) -> Case:
        case = _Level(layout, field, basis, sample)
        return Case(case, case.buffers, partial(case.check, operation))

    def prove(program: Program, sample: Sample) -> None:
        run_case(program, subject.model.name, partial(make, sample))

    statement = STATEMENTS.get(operation, "the product of two conjugates of a")
    return Claim(statement, prove, given=(layout, basis.elements))


def subfield_claim(subject: Subject, contract: SubfieldOperation) -> Claim:
    field = contract.field
    basis = Basis(field.characteristic, field.degree, contract.basis)
    return _claim(subject, field, basis, contract.operation)


def whole_inverse_claim(subject: Subject, field: OddField, held: Basis | None) -> Claim:
    p, n = field.characteristic, field.degree
    return _claim(subject, field, held or Basis(p, n, [p**i for i in range(n)]), "inv")
