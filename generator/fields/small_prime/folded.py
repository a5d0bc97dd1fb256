"""Mastrovito's product: a sparse modulus is folded into the windows of b, not into the result.

Output j takes a[i] b[m] times the coefficient of x^j in x^(i + m). Few coefficients occur, and
each lies on a few diagonals. So a window is a sum of shuffles of a few multiples of b, there are
only n outputs, and they are reduced modulo p once.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

from ...algebra.odd_field import OddField, centred
from ...ir import Value
from .digits import PackedDigits
from .products import Sums
from .shuffled import Shuffled

MOST_TERMS = 3  # below the top one; a denser modulus has too many diagonals


class _Part(NamedTuple):
    """`factor` times the 16 digits of b from `start`, shuffled. A pick of -1 gives 0."""

    factor: int
    start: int
    picks: tuple[int, ...]


class Folded(Shuffled):
    name = "folded"

    def __init__(self, digits: PackedDigits, field: OddField, by_dots: bool = False) -> None:
        super().__init__(digits, field.degree, 0, by_dots)
        self.field, self.outputs = field, field.degree
        self._limit = min(255, 2**14 // digits.p)  # of a byte, so that two products fit 15 bits

    def _diagonals(self) -> dict[tuple[int, int], dict[tuple[int, int], dict[int, int]]]:
        """Returns the digit of b in each byte, by (register, first tap) and (factor, diagonal)."""
        field, n, p = self.field, self.length, self.digits.p
        found: dict[tuple[int, int], dict[tuple[int, int], dict[int, int]]] = {}
        for exponent in range(2 * n - 1):
            for j, c in enumerate(field.coefficients(field.element([0] * exponent + [1]))):
                register, lane = divmod(j, self._width)
                for i in range(max(0, exponent - n + 1), min(n, exponent + 1)) if c else ():
                    step = found.setdefault((register, i & ~3), defaultdict(dict))
                    step[centred(c, p), exponent - j][4 * lane + i % 4] = exponent - i
        return found

    def _parts(self, diagonals: dict[tuple[int, int], dict[int, int]]) -> list[_Part]:
        """Diagonals that use different bytes of a window may share a shuffle."""
        starts = 0, max(0, self.length - 16), *range(4, self.length, 4)
        merged: list[tuple[int, int, dict[int, int]]] = []
        for (factor, _), places in sorted(diagonals.items()):
            low, high = min(places.values()), max(places.values())
            start = next(at for at in starts if at <= low and high < at + 16)
            for other in merged:
                if other[:2] == (factor, start) and not other[2].keys() & places.keys():
                    other[2].update(places)
                    break
            else:
                merged.append((factor, start, dict(places)))
        every = range(self.digits.kind.size)
        return [
            _Part(c, at, tuple(b // 16 * 16 + places[b] - at if b in places else -1 for b in every))
            for c, at, places in merged
        ]

    def _stays_unreduced(self, factor: int) -> bool:
        return abs(factor) * self.digits.p <= self._limit

    def _top_of(self, parts: tuple[_Part, ...]) -> int:
        """Returns the greatest byte of their sum."""
        p = self.digits.p

        def top(c: int) -> int:
            return p - 1 if not self._stays_unreduced(c) else c * (p - 1) if c > 0 else -c * p

        tops = ([top(part.factor) if pick >= 0 else 0 for pick in part.picks] for part in parts)
        return max(map(sum, zip(*tops, strict=True)))

    @cached_property
    def _windows(self) -> list[tuple[int, int, tuple[_Part, ...]]]:
        """The first tap, the register, and as many parts as a byte can sum."""
        windows = []
        for (register, tap), diagonals in self._diagonals().items():
            sums: list[tuple[_Part, ...]] = [()]
            for part in self._parts(diagonals):
                if self._top_of((*sums[-1], part)) > self._limit:
                    sums.append(())
                sums[-1] += (part,)
            windows += [(tap, register, parts) for parts in sums]
        return sorted(windows, key=lambda w: (w[1] * self._width - w[0], w[1]))

    @property
    def multiplications(self) -> int:
        return len(self._windows)

    @property
    def operations(self) -> int:
        distinct = {part for _, _, parts in self._windows for part in parts}
        return 2 * (self.multiplications + len(distinct))

    def describe(self) -> str:
        return f"{super().describe()}; the modulus is folded into the shuffles"

    def for_squares(self) -> None:
        """A window holds several terms in one byte, so no step is the twin of others."""

    def _multiple(self, word: Value, factor: int) -> Value:
        if not self._stays_unreduced(factor):
            return self.digits.combination([(factor, word)])
        word = word if factor > 0 else self.digits.opposite(word)
        if abs(factor) <= 2:
            return word if abs(factor) == 1 else word + word
        return word.mul(abs(factor), 16)

    def _multiply(
        self, tap: Callable[[int], Value], source: Callable[[int], tuple[Value | None, int]]
    ) -> Sums:
        @cache
        def multiple(factor: int, start: int) -> Value:
            digits = source(start)[0]
            assert digits is not None
            return self._multiple(digits, factor)

        @cache
        def window(parts: tuple[_Part, ...]) -> Value:
            last = multiple(*parts[-1][:2]).shuffle(parts[-1].picks, 8)
            return window(parts[:-1]) + last if parts[1:] else last

        factors = ((at, i, window(parts), self._top_of(parts)) for i, at, parts in self._windows)
        return self._summed(tap, factors)
