"""GF(p^n) over GF(p) in lanes. Each coefficient of `width` elements has a register of its own.

Karatsuba's product takes a_i b_j + a_j b_i as a_i b_i + a_j b_j + (a_i - a_j)(b_j - b_i), so it
only adds unreduced values, and never subtracts them.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations, permutations, product

from ...algebra.odd_field import OddField
from ...ir import Value
from ..protocol import Form, Prepared, Reduced, Wide
from .base import Lanes

PRODUCTS = "schoolbook", "karatsuba"


def in_groups(values: Sequence[Value], size: int) -> list[list[Value]]:
    return [list(values[at : at + size]) for at in range(0, len(values), size)]


def joined(groups: Sequence[Sequence[Value]]) -> list[Value]:
    return [value for group in groups for value in group]


class ExtensionLanes(Lanes):
    """A Wide is the 2n - 1 unreduced coefficients of a product of polynomials."""

    algebra: OddField

    def __init__(self, algebra: OddField, base: Lanes, method: str, size: int) -> None:
        n = algebra.degree
        super().__init__(algebra, base.target, base.kind, base.bits, n, size)
        self.base, self.degree, self.product = base, n, method
        self.wide_count = (2 * n - 1) * base.wide_count
        self.wide_size = self.saved_size(Form.WIDE)
        self._pairs = list(permutations(range(n), 2)) if method == "karatsuba" else []
        self.method = f"{method.capitalize()} product of the coefficients. {base.method}"

    @property
    def prepared_count(self) -> int:
        return (self.degree + len(self._pairs)) * self.base.prepared_count

    def _each(self, rule: Callable[..., list[Value]], *operands: Reduced) -> list[Value]:
        return joined([rule(*([x] for x in xs)) for xs in zip(*operands, strict=True)])

    def stored_parts(self, value: int) -> list[int]:
        return [self.base.stored_parts(c)[0] for c in self.algebra.coefficients(value)]

    def is_not_canonical(self, encoding: Reduced) -> Value:
        return reduce(Value.__or__, (self.base.is_not_canonical([x]) for x in encoding))

    def from_encoding(self, encoding: Reduced) -> Reduced:
        return self._each(self.base.from_encoding, encoding)

    def to_encoding(self, a: Reduced) -> Reduced:
        return self._each(self.base.to_encoding, a)

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return self._each(self.base.add, a, b)

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self._each(self.base.sub, a, b)

    def prepare(self, a: Reduced) -> Prepared:
        differences = [self.base.sub([a[i]], [a[j]])[0] for i, j in self._pairs]
        return self._each(self.base.prepare, [*a, *differences])

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        base, n = self.base, self.degree
        xs, ys = (in_groups(factor, base.prepared_count) for factor in (a, b))
        terms: list[list[Wide]] = [[] for _ in range(2 * n - 1)]
        if self._pairs:
            diagonal = [base.multiply(xs[i], ys[i]) for i in range(n)]
            for i, term in enumerate(diagonal):
                terms[2 * i].append(term)
            for i, j in combinations(range(n), 2):
                x, y = xs[n + self._pairs.index((i, j))], ys[n + self._pairs.index((j, i))]
                terms[i + j] += [diagonal[i], diagonal[j], base.multiply(x, y)]
        else:
            for i, j in product(range(n), repeat=2):
                terms[i + j].append(base.multiply(xs[i], ys[j]))
        return joined([base.total(column) for column in terms])

    def widen(self, a: Reduced) -> Wide:
        low = self._each(self.base.widen, a)
        return [*low, *self.zero(a[0].builder, Form.WIDE)[len(low) :]]

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        xs, ys = (in_groups(values, self.base.wide_count) for values in (total, term))
        return joined([self.base.accumulate(x, y) for x, y in zip(xs, ys, strict=True)])

    def reduce(self, total: Wide) -> Reduced:
        """The high coefficients are reduced first, and their multiples join the low ones."""
        base, n, k = self.base, self.degree, total[0].builder
        columns = in_groups(total, base.wide_count)
        highs = [base.reduce(column) for column in columns[n:]]
        powers = [self.algebra.element([0] * exponent + [1]) for exponent in range(n, 2 * n - 1)]
        signs = {1: base.add, self.algebra.characteristic - 1: base.sub}
        result: Reduced = []
        for i in range(n):
            factors = [self.algebra.coefficients(power)[i] for power in powers]
            multiples = [
                base.multiply(base.prepare(high), base.prepare(base.constant(k, c)))
                for c, high in zip(factors, highs, strict=True)
                if c and c not in signs
            ]
            coefficient = base.reduce(base.total([columns[i], *multiples]))
            for c, high in zip(factors, highs, strict=True):
                if c in signs:
                    coefficient = signs[c](coefficient, high)
            result += coefficient
        return result
