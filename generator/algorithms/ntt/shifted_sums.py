"""The transform of 8 points without a product, modulo a prime for which 2 is a root of unity.

Let t = 2^32 and t^2 = t - 1 modulo p, as for the Goldilocks prime. Then t^3 = -1, so 2 has the
order 192, and the 8th roots of unity are powers of 2^24. A residue is held as x + y t, with x and y
in signed lanes of 64 bits. Sums then need no carry, and a power of 2 takes two shifts and a sum.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ...fields.lanes.residues import HALF, low_half
from ...fields.lanes.word_primes import SplitWordMontgomery
from ...fields.protocol import Prepared
from ...ir import Value

_ORDER = 192
# The factor in a multiple of p that makes x and y positive. They start below 2^33 in magnitude and
# are shifted by at most 24 bits, so no sum of 8 passes 2^61.
_OFFSET = 2**29 + 1


class _Signed(NamedTuple):
    """The number is `sign` times the value, so that a negation takes no instruction."""

    sign: int
    value: Value

    def times(self, sign: int, shift: int = 0) -> "_Signed":
        return _Signed(sign * self.sign, self.value << shift)

    def plus(self, other: "_Signed") -> "_Signed":
        if self.sign == other.sign:
            return _Signed(self.sign, self.value + other.value)
        positive, negative = (self, other) if self.sign > 0 else (other, self)
        return _Signed(1, positive.value - negative.value)


class LooseResidue(NamedTuple):
    """This is x + y t modulo p."""

    x: _Signed
    y: _Signed

    @staticmethod
    def of(word: Value) -> "LooseResidue":
        return LooseResidue(_Signed(1, low_half(word)), _Signed(1, word >> 32))

    def plus(self, other: "LooseResidue", sign: int = 1) -> "LooseResidue":
        return LooseResidue(self.x.plus(other.x.times(sign)), self.y.plus(other.y.times(sign)))

    def shifted(self, exponent: int) -> "LooseResidue":
        """Multiplies by 2^exponent."""
        turns, shift = divmod(exponent % _ORDER, 32)
        x, y = (part.times(-1 if turns >= 3 else 1, shift) for part in self)
        if turns % 3 == 1:
            return LooseResidue(y.times(-1), x.plus(y))
        if turns % 3 == 2:
            return LooseResidue(x.plus(y).times(-1), x)
        return LooseResidue(x, y)


def has_shifted_sums(p: int) -> bool:
    return pow(HALF, 2, p) == HALF - 1


class ShiftedSums:
    """`root` has the order 8. Its powers are the points of the transform."""

    def __init__(self, lanes: SplitWordMontgomery, root: int) -> None:
        self.lanes = lanes
        exponent = next(e for e in range(_ORDER) if pow(2, e, lanes.p) == root)
        self._exponents = [power * exponent for power in (0, 2, 1, 3)]  # of the twiddles z[b]

    def product(self, factor: Prepared, a: Value) -> LooseResidue:
        """Montgomery's radix is t^2, and (l + m t + h t^2) / t^2 = h + m - (l + m) t."""
        low, middle, high = self.lanes.columns(factor, self.lanes.prepare([a]))
        x, y = low_half(high) + low_half(middle), (high >> 32) - low_half(middle) - low_half(low)
        return LooseResidue(_Signed(1, x), _Signed(1, y))

    def _values(self, f: Sequence[LooseResidue]) -> list[LooseResidue]:
        """Evaluates a polynomial at z[0], -z[0], z[1], and so on. No number is shifted twice."""
        half = len(f) // 2
        pairs = list(zip(f[:half], f[half:], strict=True))
        sums, differences = ([u.plus(v, sign) for u, v in pairs] for sign in (1, -1))
        if half == 1:
            return [*sums, *differences]
        values = self._values(sums)
        for exponent in self._exponents[half // 2 : half]:
            terms = [term.shifted(i * exponent) for i, term in enumerate(differences)]
            even, odd = (reduce(LooseResidue.plus, terms[start::2]) for start in (0, 1))
            values += [even.plus(odd), even.plus(odd, -1)]
        return values

    def _reduced(self, a: LooseResidue) -> Value:
        """Takes positive numbers. The high half of y has the weight t^2, and joins x."""
        (x_sign, x), (y_sign, y) = a
        assert x_sign == y_sign == 1, "each value has the first coefficient as a term"
        return self.lanes.modular.add(y << 32, x + (y >> 32).mulwide(HALF - 1, signed=False))

    def transformed(self, f: Sequence[LooseResidue]) -> list[Value]:
        """Returns the values of 8 coefficients in bit-reversed order, fully reduced."""
        k = f[0].x.value.builder
        x, y = (self.lanes.repeated(k, _OFFSET * part) for part in (HALF + 1, HALF - 2))
        first = f[0].plus(LooseResidue(_Signed(1, x), _Signed(1, y)))
        return list(map(self._reduced, self._values([first, *f[1:]])))
