"""GF(p) for an odd p multiplies in lanes of twice a digit's width, and reduces as rarely as it can.

`Residues` bounds every lane, and stops generation if one could overflow.
"""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.chains import power
from ...ir import Builder, Carried, Index, Pointer, Value
from ..protocol import Reduced
from ..ranges import Residues
from .field import DigitField, Terms


class OddDigitField(DigitField):
    @property
    def lane(self) -> int:
        return 16 * self.size

    @cached_property
    def residues(self) -> Residues:
        return Residues(self.q, self.lane, self.target)

    @cached_property
    def _scalars(self) -> Residues:
        return self.residues if self.kind.is_vector else Residues(self.q, 64, self.target)

    @property
    def _half(self) -> int:
        return 8 * self.size

    @property
    def _plain_lane(self) -> int:
        """Where no digit carries, one 64-bit operation serves a whole word."""
        return self._half if self.kind.is_vector else 64

    def joined(self, even: Value, odd: Value) -> Value:
        """Reduces the sums of the even and of the odd places to one word of digits."""
        return self.residues.canonical(even) | (self.residues.canonical(odd) << self._half)

    def digit(self, at: Pointer) -> Value:
        """Loads one digit as a scalar."""
        if not self.kind.is_vector:
            return self.residues.known(at.load(self.kind, self.size))
        return self.residues.known(at.load_splat(self.kind, self.size).shr(self._half, self.lane))

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        sums = (x.add(y, self._plain_lane) for x, y in zip(a, b, strict=True))
        return [self.residues.trim(total, self._half) for total in sums]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        q = self.repeated(a[0].builder, [self.q], self._half)
        return self.add(a, [q.sub(y, self._plain_lane) for y in b])

    def mul(self, a: Reduced, b: Reduced) -> Reduced:
        r, pairs = self.residues, zip(a, b, strict=True)
        return [self.joined(*map(r.mul, r.halves(x), r.halves(y))) for x, y in pairs]

    def scale(self, a: Value, at: Pointer) -> Value:
        r, factor = self.residues, self.digit(at)
        return self.joined(*(r.scale(half, factor) for half in r.halves(a)))

    @property
    def parts(self) -> int:
        return 2

    @property
    def rows_at_once(self) -> int:
        return 2 if self.kind.is_vector and self.target.has("madd", self.kind, self.lane) else 1

    def factors(self, at: Pointer, count: int) -> list[Value]:
        return [at.load_splat(self.kind, 2 * self.size) if count == 2 else self.digit(at)]

    def terms(self, factors: Sequence[Value], rows: Sequence[Value]) -> list[Value]:
        r = self.residues
        if self.rows_at_once == 1:
            return [r.scale(half, r.known(factors[0])) for half in r.halves(rows[0])]
        # Two rows take turns, so that one multiply-add serves both. `pack` restores the order.
        count, run = self.width, 8 // self.size
        mixed = []
        for start in (0, run):
            own = [at + i for at in range(start, count, 2 * run) for i in range(run)]
            picks = [pick for i in own for pick in (i, i + count)]
            mixed.append(rows[0].shuffle(picks, self._half, rows[-1]))
        return [r.madd(pairs, factors[0]) for pairs in mixed]

    def accumulate(
        self, k: Builder, count: int, terms: Terms, first: list[Value], products: int
    ) -> list[Value]:
        r, each = self.residues, products * (self.q - 1) ** 2
        rest = max(each, 2 * self.q - 1)
        run = (r.full.high - rest) // each

        def summed(start: Index, trips: int, sums: list[Value]) -> list[Value]:
            carried, before = Carried(sums), rest + (trips - 1) * each
            for i in k.loop(trips, carried):
                pairs = zip(carried.values, terms(start + i), strict=True)
                carried.values = [r.add(r.known(s, before), r.known(t, each)) for s, t in pairs]
            return [r.known(total, before + each) for total in carried.values]

        runs = Carried(first)
        for start in k.loop(count - count % run, runs, run):
            runs.values = [r.below_twice(total) for total in summed(start, run, runs.values)]
        return summed(k.index(count - count % run), count % run, runs.values)

    def collect(self, parts: Sequence[Value]) -> Value:
        if self.rows_at_once == 1:
            return self.joined(*parts)
        low, high = map(self.residues.below_twice, parts)
        if self.size == 1:
            return self.residues.trim(low.pack(high, self.lane), self._half)
        return self.residues.canonical(low).pack(self.residues.canonical(high), self.lane)

    def headroom(self, updates: int) -> int | None:
        bound = self.q + updates * self.q**2
        return bound if bound <= self.residues.full.high else None

    def _bounded(self, lanes: Value, bound: int | None) -> Value:
        return self.residues.known(lanes, bound or 2 * self.q - 1)

    def _at_most_q(self, r: Residues, a: Value) -> Value:
        """Reduces to at most q, which Barrett's remainder often is already."""
        a = r.below_twice(a)
        return a if r.top(a) <= self.q else r.canonical(a)

    def factor(self, at: Pointer, bound: int | None) -> Value:
        load = at.load_splat if self.kind.is_vector else at.load
        return self._at_most_q(self._scalars, self._bounded(load(self.kind, self.lane // 8), bound))

    def scalar(self, at: Pointer, bound: int | None) -> Value:
        return self._scalars.canonical(self.factor(at, bound))

    def reduced(self, lanes: Value, bound: int | None) -> Value:
        return self.residues.canonical(self._bounded(lanes, bound))

    def pivot_row(self, a: Value, b: Value, factor: Value, bound: int | None) -> list[Value]:
        r = self.residues
        total = r.add(self._bounded(a, bound), self._bounded(b, bound))
        row = self._at_most_q(r, r.scale(total, r.known(factor)))
        width = self.lane if self.kind.is_vector else 64
        return [row, r.known(self.repeated(a.builder, [self.q], self.lane).sub(row, width), self.q)]

    def update(
        self, lanes: Value, factor: Value, pivot: Sequence[Value], bound: int | None
    ) -> Value:
        r = self.residues
        term = r.scale(pivot[1], r.known(factor, self.q))
        if bound is None:
            return r.below_twice(r.add(self._bounded(lanes, bound), term))
        return r.add(r.known(lanes, bound - r.top(term)), term)

    def _scalar_inverse_by_power(self, a: Value) -> Value:
        r = self._scalars
        return r.canonical(power(r.known(a), self.q - 2, r.mul))

    def inverses(self) -> list[int]:
        return [pow(digit, self.q - 2, self.q) for digit in range(self.q)]
