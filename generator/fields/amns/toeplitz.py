"""Products modulo X^n - lambda in registers, as a Toeplitz matrix of one factor times the other.

Column i of the matrix is n neighbours among the digits of lambda b and b, so each vector of it is
one shuffle of two registers. Karatsuba's trick applies to the halves u and v of the other factor:

    | S  T | | u |   | S (u + v) + (T - S) v |
    | R  S | | v | = | S (u + v) + (R - S) u |

Each of the three smaller matrices is a Toeplitz matrix again. To spare shuffles, the digits that
are a `stride` apart are taken together: each such class uses the same columns, and its product is
rotated afterwards.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from ...algebra.amns import Amns
from ...ir import Pointer, Value
from ...targets import Target
from ..pricing import price
from .vectors import multiple

_UNUSED_BITS = 12  # of a lane, above the 52 that `madd52` gets right


def signed_quotient(x: Value, shift: int) -> Value:
    """Returns the signed number in the low 52 bits of each lane, over 2^shift."""
    return (x << _UNUSED_BITS).sar(_UNUSED_BITS + shift)


def differences(xs: Sequence[Value], ys: Sequence[Value], lane: int = 64) -> list[Value]:
    return [x.sub(y, lane) for x, y in zip(xs, ys, strict=True)]


def sums(xs: Sequence[Value], ys: Sequence[Value], lane: int = 64) -> list[Value]:
    return [x.add(y, lane) for x, y in zip(xs, ys, strict=True)]


def _window(entries: Sequence[Value], start: int) -> Value:
    """Returns the lanes from `start` on."""
    lanes = entries[0].type.bits // 64
    whole, shift = divmod(start, lanes)
    if not shift:
        return entries[whole]
    return entries[whole].shuffle(range(shift, shift + lanes), 64, entries[whole + 1])


def _pieces(a: list[Value], levels: int, lane: int) -> list[Value]:
    """Returns u + v, v and u, each cut up in the same way."""
    if not levels:
        return a
    u, v = a[: len(a) // 2], a[len(a) // 2 :]
    return [x for half in (sums(u, v, lane), v, u) for x in _pieces(half, levels - 1, lane)]


class RegisterProduct(NamedTuple):
    """Halves the factors `levels` times. If it is `fused`, it computes modulo 2^52."""

    dimension: int
    wrap: int  # lambda
    target: Target
    levels: int
    fused: bool
    stride: int

    @property
    def lane(self) -> int:
        """The bits in which the digits of a factor are added."""
        return 64 if self.fused else 32

    @property
    def spare_size(self) -> int:
        """The bytes that hold the pieces of a factor, from which its digits are broadcast."""
        return (8 * self.dimension >> self.levels) * int(3**self.levels)

    @property
    def description(self) -> str:
        halved = f", with Karatsuba's trick to depth {self.levels}" if self.levels else ""
        fused = ", modulo 2^52" if self.fused else ""
        return f"as a Toeplitz matrix in registers{halved}{fused}"

    def load(self, at: Pointer) -> list[Value]:
        """Loads digits into lanes of 64 bits, whose upper half only a fused product reads."""
        kind = self.target.widest
        picks, half = [i // 2 for i in range(kind.bits // 32)], kind.size // 2
        twice = [
            (at + start).load(kind, half).shuffle(picks, 32)
            for start in range(0, 4 * self.dimension, half)
        ]
        return [x.sar(32) for x in twice] if self.fused else twice

    def prepare(self, spare: Pointer, a: list[Value]) -> None:
        """Writes the pieces of a, from which its digits are broadcast."""
        spare.store_words(_pieces(a, self.levels, self.lane))

    def _add_columns(
        self, start: list[Value], entries: Sequence[Value], piece: Pointer
    ) -> list[Value]:
        """Adds every `stride`-th column of the matrix, times its digit of the piece."""
        kind, totals = entries[0].type, list(start)
        lanes = kind.bits // 64
        digits = lanes * len(totals)
        for first in range(2 * digits - lanes, 0, -self.stride):
            window = _window(entries, first)
            for t, total in enumerate(totals):
                if 0 <= (i := digits + lanes * t - first) < digits:
                    digit = (piece + 8 * i).load_splat(kind, 8)
                    totals[t] = (
                        total.madd52(window, digit) if self.fused else total + window.mulwide(digit)
                    )
        return totals

    def _halved(self, entries: list[Value], levels: int, pieces: Iterator[Pointer]) -> list[Value]:
        if not levels:
            zero = entries[0].builder.const(entries[0].type, 0)
            return self._add_columns([zero] * (len(entries) // 2), entries, next(pieces))
        quarter = len(entries) // 4
        above, middle, below = (entries[i * quarter : (i + 2) * quarter] for i in range(3))
        shared, result = self._halved(middle, levels - 1, pieces), []
        for other in (differences(side, middle, self.lane) for side in (above, below)):
            if levels == 1:
                result += self._add_columns(shared, other, next(pieces))
            else:
                result += sums(shared, self._halved(other, levels - 1, pieces))
        return result

    def classes(self, spare: Pointer, b: Sequence[Value]) -> list[Value]:
        """Returns each class of a times b, last class first. Such results may be added."""
        entries, result = [*(multiple(x, self.wrap, self.lane) for x in b), *b], []
        for first in reversed(range(self.stride)):
            pieces = (spare + at for at in count(8 * first, 8 * self.dimension >> self.levels))
            result += self._halved(entries, self.levels, pieces)
        return result

    def finish(self, classes: list[Value]) -> list[Value]:
        """Joins the classes by Horner's rule in X."""
        lanes = classes[0].type.bits // 64
        vectors = self.dimension // lanes
        total = classes[:vectors]
        for at in range(vectors, len(classes), vectors):
            starts = range(lanes - 1, self.dimension, lanes)
            wrapped = multiple(total[-1], self.wrap, 64)
            turned = [_window([wrapped, *total], start) for start in starts]
            total = sums(classes[at : at + vectors], turned)
        return total

    def exact(self, digits: list[Value]) -> list[Value]:
        """Turns the result of `finish`, which a fused product has only modulo 2^52, into digits."""
        return [signed_quotient(x, 0) for x in digits] if self.fused else digits

    def multiply(self, a: Pointer, b: Pointer, spare: Pointer) -> list[Value]:
        self.prepare(spare, self.load(a))
        return self.exact(self.finish(self.classes(spare, self.load(b))))


@cache
def product_cycles(product: RegisterProduct) -> float:
    def build(r: Pointer, a: Pointer, b: Pointer) -> None:
        r.store_words(product.multiply(a, b, r + 8 * product.dimension))

    return price(product.target, build).throughput


def cheapest_product(system: Amns, target: Target, digit: int) -> RegisterProduct:
    """Returns the best way that is exact for factors whose digits are at most `digit`."""
    dimension, wrap = system.dimension, system.wrap
    vectors = dimension // (target.widest.bits // 64)
    depths = [levels for levels in range(vectors.bit_length()) if vectors % (1 << levels) == 0]
    shapes = [(levels, False) for levels in depths if (abs(wrap) * digit) << levels < 2**31]
    if target.has("madd52_low", target.widest, 64) and system.product_weight * digit**2 < 2**51:
        shapes += [(levels, True) for levels in depths]
    ways = (
        RegisterProduct(dimension, wrap, target, *shape, stride)
        for shape in shapes
        for stride in (1, 2)
    )
    return min(ways, key=product_cycles)
