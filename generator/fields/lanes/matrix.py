"""A tower over GF(p) in lanes, in its own basis. A product is the matrix of a times b.

Each entry of the matrix is a short sum of the coordinates of a. So each coordinate of the product
is one sum of products, and nothing is left to fold.
"""

from functools import reduce

from ...algebra.levels import LinearForm, TowerBasis
from ...algebra.odd_field import OddField
from ...ir import Value
from ..protocol import Prepared, Reduced, Wide
from .base import Lanes
from .extension import ExtensionLanes, in_groups, joined

_MOST_SUMS = 4  # a greater multiple is a product


class MatrixLanes(ExtensionLanes):
    """A Prepared has the coordinates, and then the other entries of their matrix."""

    def __init__(self, tower: TowerBasis, base: Lanes, size: int) -> None:
        assert isinstance(tower.field, OddField)
        super().__init__(tower.field, base, "matrix", size)
        self.tower, self.wide_count = tower, self.degree * base.wide_count
        self.wide_size = self.wide_count * self.kind.size
        self._rows = tower.product_terms(squares=False)
        own = [((1, i),) for i in range(self.degree)]
        self._forms = list(dict.fromkeys([*own, *(f for row in self._rows for _, f in row)]))

    @property
    def prepared_count(self) -> int:
        return len(self._forms) * self.base.prepared_count

    def stored_parts(self, value: int) -> list[int]:
        return super().stored_parts(self.tower.number(value))

    def _multiple(self, x: Value, c: int) -> Reduced:
        base = self.base
        if c > _MOST_SUMS:
            return base.mul([x], base.constant(x.builder, c))
        if c == 1:
            return [x]
        return base.add(self._multiple(x, c // 2), self._multiple(x, c - c // 2))

    def _entry(self, a: Reduced, form: LinearForm) -> Prepared:
        base, added = self.base, [self._multiple(a[j], c) for c, j in form if c > 0]
        total = reduce(base.add, added or [base.zero(a[0].builder)])
        taken = (self._multiple(a[j], -c) for c, j in form if c < 0)
        return base.prepare(reduce(base.sub, taken, total))

    def prepare(self, a: Reduced) -> Prepared:
        return joined([self._entry(a, form) for form in self._forms])

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        base = self.base
        xs, ys = (in_groups(factor, base.prepared_count) for factor in (a, b))
        entries = dict(zip(self._forms, xs, strict=True))
        sums = ([base.multiply(entries[form], ys[i]) for i, form in row] for row in self._rows)
        return joined([base.total(terms) for terms in sums])

    def square(self, a: Reduced) -> Wide:
        base, rows = self.base, self.tower.product_terms(squares=True)
        sums = (
            [base.multiply(self._entry(a, f), base.prepare([a[i]])) for i, f in r] for r in rows
        )
        return joined([base.total(terms) for terms in sums])

    def reduce(self, total: Wide) -> Reduced:
        return joined([self.base.reduce(part) for part in in_groups(total, self.base.wide_count)])
