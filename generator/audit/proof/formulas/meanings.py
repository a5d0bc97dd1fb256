"""Gives every step a normal form, so that steps which are written differently can be found equal.

A *meaning* is a polynomial modulo p in *atoms*: inputs, constants outside GF(p), inverses, and sums
that were a factor. Such a sum is scaled to start with 1, and never multiplied out. So equal
meanings are equal elements, and neither the order nor the grouping of terms and factors matters.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from ....algebra.formula import Plan, Step

Meaning = tuple[tuple[int, int], ...]  # the numbers of its monomials, rising, with their factors
_Monomial = tuple[tuple[int, int], ...]  # the numbers of its atoms, rising, with their exponents


class Meanings:
    def __init__(self, p: int) -> None:
        self.p = p
        self._atoms: dict[Hashable, int] = {}
        self._numbers: dict[_Monomial, int] = {(): 0}
        self._monomials: list[_Monomial] = [()]

    def _term(self, factor: int, monomial: _Monomial) -> Meaning:
        if monomial not in self._numbers:
            self._numbers[monomial] = len(self._monomials)
            self._monomials.append(monomial)
        return ((self._numbers[monomial], factor % self.p),) if factor % self.p else ()

    def _alone(self, name: Hashable) -> _Monomial:
        return ((self._atoms.setdefault(name, len(self._atoms)), 1),)

    def atom(self, name: Hashable) -> Meaning:
        """Returns an element of which nothing is known but its name."""
        return self._term(1, self._alone(name))

    def constant(self, value: int) -> Meaning:
        return self._term(value, ()) if value < self.p else self.atom(("constant", value))

    def sum(self, terms: Iterable[tuple[int, Meaning]]) -> Meaning:
        factors = Counter[int]()
        for factor, meaning in terms:
            for monomial, own in meaning:
                factors[monomial] += factor * own
        return tuple((number, c % self.p) for number, c in sorted(factors.items()) if c % self.p)

    def _as_factor(self, a: Meaning) -> tuple[int, _Monomial]:
        if not a:
            return 0, ()
        first, lead = a[0]
        if len(a) == 1:
            return lead, self._monomials[first]
        return lead, self._alone(("sum", self.sum([(pow(lead, -1, self.p), a)])))

    def product(self, a: Meaning, b: Meaning) -> Meaning:
        (c, x), (d, y) = self._as_factor(a), self._as_factor(b)
        if not (x and y):
            return self.sum([(d, a) if x else (c, b)])
        exponents = Counter(dict(x))
        exponents.update(dict(y))
        return self._term(c * d, tuple(sorted(exponents.items())))

    def of_step(self, step: Step, operands: Sequence[Meaning]) -> Meaning:
        match step.op:
            case "constant":
                return self.constant(step.numbers[0])
            case "sum":
                return self.sum(zip(step.numbers, operands, strict=True))
            case "products":
                return self.sum((1, self.product(*pair)) for pair in _pairs(operands))
            case "inverse":
                return self.atom(("inverse", operands[0]))
        (factor, monomial), (exponent,) = self._as_factor(operands[0]), step.numbers
        powers = tuple((atom, own * exponent) for atom, own in monomial)
        return self._term(pow(factor, exponent, self.p), powers)

    def of_plan(self, plan: Plan, inputs: Sequence[Meaning]) -> list[Meaning]:
        """Returns the meanings of a plan's outputs."""
        values = list(inputs)
        for step in plan.steps[len(inputs) :]:
            values.append(self.of_step(step, [values[number] for number in step.operands]))
        return [values[number] for number in plan.outputs]

    def inputs(self, count: int) -> list[Meaning]:
        return [self.atom(("input", j)) for j in range(count)]


def _pairs(operands: Sequence[Meaning]) -> Iterable[tuple[Meaning, Meaning]]:
    return zip(operands[::2], operands[1::2], strict=True)
