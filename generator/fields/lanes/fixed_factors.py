"""Shoup's product by one factor, for vectors modulo a prime below 2^31.

A factor w is held as m = w 2^32 mod p. So w 2^32 = s p + m, where s = -m / p modulo 2^32 is the
quotient that Shoup's method needs. For any lane a, the high half of a s is then at most 1 short of
the quotient of a w by p. That takes four products where Montgomery's reduction takes six.
"""

from collections.abc import Sequence

from ...ir import Pointer, Value
from ..protocol import Reduced
from .base import Lanes
from .half_word_primes import HalfWordMontgomery
from .residues import HALF


class ShoupProducts(HalfWordMontgomery):
    method = "Shoup's product, whose quotient is derived from the factor's Montgomery form."

    def factor(self, at: Pointer) -> list[Value]:
        """Returns w in every lane, and s in the even ones."""
        (m,) = self.load_splat(at)
        s = m.mulwide(-pow(self.p, -1, HALF) % HALF, signed=False)
        shifted = s.mulwide(self.p, signed=False) + (m >> 32)
        return [shifted.shuffle([i | 1 for i in range(self.width)], 32), s]

    def scale(self, factor: Sequence[Value], a: Reduced) -> Reduced:
        w, s = factor
        quotients = self._halves([x.mulwide(s, signed=False) for x in self.prepare(a)], 1)
        return [self.modular.trim(a[0].mul(w, 32).sub(quotients.mul(self.p, 32), 32))]


def for_fixed_factors(lanes: Lanes) -> Lanes:
    """Returns lanes of the same layout with a faster `scale`, if there are such."""
    if not isinstance(lanes, HalfWordMontgomery) or not lanes.modular.has_spare_bit:
        return lanes
    suits = lanes.kind.is_vector and lanes.target.has("mul", lanes.kind, 32)
    return ShoupProducts(lanes.p, lanes.target, lanes.kind) if suits else lanes
