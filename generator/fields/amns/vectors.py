"""Digits in the lanes of vectors: 32 bits each in a coefficient, 64 in an unreduced product.

Multiplying by a power of X rotates the digits, and multiplies those that wrap round by lambda. So
once those multiples and the digits stand back to back in memory, a rotation is one unaligned load.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import gcd

from ...algebra.amns import Matrix
from ...algebra.integers import round_up
from ...ir import Builder, Carried, Index, Pointer, Table, Value
from ...targets import Target

_UNROLLED_TERMS, _UNROLLED_VECTORS = 48, 16


def negated(x: Value, lane: int) -> Value:
    return x.builder.const(x.type, 0).sub(x, lane)


def multiple(x: Value, factor: int, lane: int) -> Value:
    """Multiplies by a small constant other than 0. Vectors double and add."""
    if abs(factor) > 1 and lane < 64 and not x.type.is_vector:
        # A plain word adds its halves apart only by several operations, so a product is shorter.
        return x.mul(x.builder.const(x.type, x.type.repeat(factor % 2**lane, lane)), lane)
    total = x
    for bit in f"{abs(factor):b}"[1:]:
        total = total.add(total, lane)
        if bit == "1":
            total = total.add(x, lane)
    return total if factor > 0 else negated(total, lane)


def _runs(used: Sequence[bool]) -> list[range]:
    edges = [i for i, (a, b) in enumerate(pairwise([False, *used, False])) if a != b]
    return list(map(range, edges[::2], edges[1::2]))


class DigitVectors:
    """Holds `dimension` digits. The last vector of a coefficient is filled up with zeros."""

    def __init__(self, dimension: int, target: Target, widest: bool = False) -> None:
        # Wider vectors serve only digits that fill them, so the layout does not change.
        fills = widest and dimension % (target.widest.bits // 32) == 0
        self.kind = target.widest if fills else target.at_most(256)
        self.dimension, self.lanes = dimension, self.kind.bits // 32
        self._tile = target.registers(self.kind) // 2  # vectors that are summed at once
        self.width = round_up(dimension, self.lanes)

    def size(self, lane: int) -> int:
        return self.width * lane // 8

    def load(self, at: Pointer, lane: int) -> list[Value]:
        return at.load_words(self.kind, self.size(lane) // self.kind.size)

    def parts(self, k: Builder, lane: int) -> Iterator[Index]:
        """Yields the offsets of a coefficient's vectors; a loop goes over those of a long one."""
        step, size = self.kind.size, self.size(lane)
        span = size if size <= _UNROLLED_VECTORS * step else gcd(size, self._tile * step)
        for at in k.loop(size, stride=span):
            yield from (at + part for part in range(0, span, step))

    def doubled_size(self, lane: int) -> int:
        return 2 * self.size(lane) + self.kind.size

    def double(self, at: Pointer, source: Pointer, lane: int, factors: tuple[int, int]) -> None:
        """Writes the digits twice: times the first factor, and then times the second."""
        # If the first half has padding, it must not be written after the second half.
        for halves in [(0, 1)] if self.width == self.dimension else [(0,), (1,)]:
            for part in self.parts(at.offset.builder, lane):
                x = (source + part).load(self.kind)
                for half in halves:
                    place = at + part + half * self.dimension * lane // 8
                    place.store(multiple(x, factors[half], lane))

    def high_halves(self, wide: Iterator[Value]) -> Iterator[Value]:
        for low in wide:
            yield low.shuffle(range(1, 2 * self.lanes, 2), 32, next(wide))

    def _in_order(self, even: Value, odd: Value) -> list[Value]:
        count = self.lanes // 2
        if count == 1:
            return [even, odd]
        low, high = (
            even.shuffle([i + side for i in range(first, count, 2) for side in (0, count)], 64, odd)
            for first in (0, 1)
        )
        if count == 2:
            return [low, high]
        return [low.shuffle([half, half + 2], 128, high) for half in (0, 1)]

    def product(self, r: Pointer, a: Pointer, doubled: Pointer, add: bool) -> None:
        """Sets r to a b modulo X^n - lambda, or adds that, from the digits of lambda b and b.

        Digit j is the sum of a[i] doubled[n + j - i]. A multiplication reads every other lane of
        32 bits, so one load serves the even digits of one row and the odd digits of the next.
        """
        k, n, span = r.offset.builder, self.dimension, 2 * self.lanes

        def rows(sums: list[Value], firsts: Sequence[int], j: Index, i: Index, count: int) -> None:
            factors, window = a + 4 * i, doubled + 4 * (j - i) + 4 * n
            terms = [
                (first - row, row, t) for t, first in enumerate(firsts) for row in range(count)
            ]
            for offset, row, t in sorted(terms, reverse=True):
                factor = (factors + 4 * row).load_splat(self.kind, 4)
                sums[t] += factor.mulwide((window + 4 * offset).load(self.kind))

        def tile(j: Index, digits: int) -> None:
            firsts = [start + odd for start in range(0, digits, self.lanes) for odd in (0, 1)]
            sums = Carried([k.const(self.kind, 0)] * len(firsts))
            for i in k.loop(n - n % span, sums, stride=span):
                rows(sums.values, firsts, j, i, span)
            rows(sums.values, firsts, j, k.index(n - n % span), n % span)
            pairs = zip(sums.values[::2], sums.values[1::2], strict=True)
            for t, value in enumerate(v for pair in pairs for v in self._in_order(*pair)):
                place = r + 8 * j + t * self.kind.size
                place.store(value + place.load(self.kind) if add else value)

        whole = self.width - self.width % span
        for j in k.loop(whole, stride=span):
            tile(j, span)
        if whole < self.width:
            tile(k.index(whole), self.lanes)

    def _packed(self, row: Sequence[int], lane: int) -> bytes:
        """Only 32 bits of an entry count, in a lane of either width."""
        data = b"".join((entry % 2**32).to_bytes(lane // 8, "little") for entry in row)
        return data.ljust(self.size(lane), b"\0")

    def times(
        self, vector: Pointer, stride: int, matrix: Matrix, lane: int, name: str
    ) -> Iterator[Value]:
        """Yields the signed 32-bit numbers at `vector` times a constant matrix, in such lanes.

        The entries of a small or sparse matrix are constants, and its zeros cost nothing.
        """
        k, kind, size = vector.offset.builder, self.kind, self.size(lane)
        rows = [self._packed(row, lane) for row in matrix]
        starts = range(0, size, kind.size)
        terms = self.terms(matrix, lane)

        def add(total: Value, i: Index | int, entries: Value) -> Value:
            factor = (vector + i * stride).load_splat(kind, 4)
            return total.add(
                factor.mul(entries, 32) if lane == 32 else factor.mulwide(entries), lane
            )

        for first in range(0, len(starts), self._tile):
            tile = starts[first : first + self._tile]
            sums = Carried([k.const(kind, 0)] * len(tile))
            if terms <= _UNROLLED_TERMS or terms <= min(3 * len(rows), 2 * _UNROLLED_TERMS):
                for i, row in enumerate(rows):
                    for t, at in enumerate(tile):
                        if entries := int.from_bytes(row[at : at + kind.size], "little"):
                            sums.values[t] = add(sums.values[t], i, k.const(kind, entries))
            else:
                table = k.table(Table(f"{name}_{lane}", b"".join(rows), "A matrix, by rows."))
                for run in _runs([any(row[tile[0] : tile[-1] + kind.size]) for row in rows]):
                    unrolled = 4 if len(run) % 4 == 0 and len(starts) <= self._tile else 1
                    for top in k.loop(len(run), sums, stride=unrolled):
                        for index in (top + run.start + i for i in range(unrolled)):
                            places = (table + index * size + at for at in tile)
                            pairs = zip(sums.values, places, strict=True)
                            sums.values = [add(total, index, at.load(kind)) for total, at in pairs]
            yield from sums.values

    def terms(self, matrix: Matrix, lane: int) -> int:
        """Returns how many of the matrix's vectors are not zero."""
        count = self.kind.bits // lane
        return sum(any(row[at : at + count]) for row in matrix for at in range(0, len(row), count))
