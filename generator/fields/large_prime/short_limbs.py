"""Montgomery's product of several elements at once, for vectors that multiply 32 bits by 32.

Each element is in a 64-bit lane of its own, as limbs of 29 bits. A column then has room for all of
its products, so the only carry of a round is that of the column which it clears.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from ...algebra.integers import ceil_div
from ...ir import V128, Pointer, Type, Value
from ...targets import Target
from .lane_numbers import low_bits
from .reduction import Montgomery, WordReduction

_BITS = 29
_MOST_WORDS = 6  # the columns of a longer number do not stay in registers


def _regrouped(
    parts: Sequence[Value], old: int, new: int, count: int, shift: int = 0
) -> list[Value]:
    """Cuts a number times 2^shift, in parts of `old` bits, into parts with at least `new` bits."""

    def part(start: int) -> Value:
        places = ((x, old * i + shift - start) for i, x in enumerate(parts))
        return reduce(or_, (x << at if at > 0 else x >> -at for x, at in places if -old < at < new))

    return [part(new * j) for j in range(count)]


def _carried(columns: Sequence[Value], bits: int) -> list[Value]:
    """Returns limbs of so many bits. The last keeps all that is above it."""
    *limbs, top = columns[:1]
    for column in columns[1:]:
        limbs.append(low_bits(top, bits))
        top = column + (top >> bits)
    return [*limbs, top]


def _interleaved(a: Value, b: Value) -> list[Value]:
    """Transposes the words of each 128 bits of two vectors."""
    lanes = a.type.bits // 64
    picks = [lane - lane % 2 + lanes * (lane % 2) for lane in range(lanes)]
    return [a.shuffle([pick + side for pick in picks], 64, b) for side in (0, 1)]


class ShortLimbs:
    """Multiplies four elements, each of `size` bytes, in the radix of the words."""

    width = 4

    def __init__(self, reduction: WordReduction, size: int, kind: Type) -> None:
        self.prime, self.size, self.kind = reduction.prime, size, kind
        self._words = reduction.count
        self._count = ceil_div(64 * self._words + 1, _BITS)
        self.method = (
            f"Each element is in a lane of its own, as {self._count} limbs of {_BITS} bits. A "
            "round of Montgomery's reduction follows each row of the product."
        )

    @staticmethod
    def suits(reduction: WordReduction, target: Target) -> bool:
        kind = target.widest
        has_vectors = kind.bits == 64 * ShortLimbs.width and target.has("umulwide", kind, 64)
        return has_vectors and isinstance(reduction, Montgomery) and reduction.count <= _MOST_WORDS

    def _pairs(self) -> list[tuple[int, int]]:
        """Lists the offset and the bytes of each two words of an element."""
        return [(at, min(16, 8 * self._words - at)) for at in range(0, 8 * self._words, 16)]

    def _load(self, a: Pointer, shift: int) -> list[Value]:
        words = []
        for at, size in self._pairs():
            x = [(a + i * self.size + at).load(V128, size) for i in range(self.width)]
            words += _interleaved(x[0].join(x[2]), x[1].join(x[3]))
        limbs = _regrouped(words[: self._words], 64, _BITS, self._count, shift)
        return [low_bits(limb, _BITS) for limb in limbs]

    def _store(self, r: Pointer, words: Sequence[Value]) -> None:
        for at, size in self._pairs():
            pair = words[at // 8], words[at // 8 + size // 16]
            for i, both in enumerate(_interleaved(*pair)):
                (r + i * self.size + at).store(both.resize(V128), size)
                (r + (i + 2) * self.size + at).store(both.high(), size)

    def _below_prime(self, columns: Sequence[Value]) -> list[Value]:
        """Returns the words of a number below 2p, less p if that fits."""
        bits, limbs = 2 * _BITS, _carried(columns, _BITS)
        limbs = _regrouped(limbs, _BITS, bits, ceil_div(len(limbs), 2))
        complement = (1 << (bits * len(limbs))) - self.prime
        sums = [x + (complement >> (bits * i)) % (1 << bits) for i, x in enumerate(limbs)]
        *lower, top = _carried(sums, bits)
        fits, less = -(top >> bits), [*lower, low_bits(top, bits)]
        return _regrouped(list(map(fits.select, less, limbs)), bits, 64, self._words)

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """a is shifted as it is cut, so that every round clears a whole limb."""
        k, p, limit = r.offset.builder, self.prime, 1 << _BITS
        factor, unit = self._load(a, _BITS * self._count - 64 * self._words), pow(-p, -1, limit)
        modulus = [(p >> (_BITS * j)) % limit for j in range(self._count)]
        zero = k.const(self.kind, 0)
        columns = [zero] * self._count
        for i, limb in enumerate(self._load(b, 0)):
            with k.step(f"add a times limb {i} of b, and clear the lowest column"):
                columns = [x + y.mulwide(limb, False) for x, y in zip(columns, factor, strict=True)]
                first = columns[0]
                quotient = low_bits(
                    -first if unit == limit - 1 else first.mulwide(unit, False), _BITS
                )
                row = (
                    quotient.mulwide(c, False) if c > 1 else (zero, quotient)[c] for c in modulus
                )
                lowest, *columns = map(Value.add, columns, row)
                columns = [columns[0] + (lowest >> _BITS), *columns[1:], zero]
        with k.step("subtract p if it fits"):
            self._store(r, self._below_prime(columns))
