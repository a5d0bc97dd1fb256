"""Two ways to make a lane smaller and keep it modulo p, with constants derived from p.

Each is a sawtooth: it rises by one with its input, and drops where a quotient steps up. So its
greatest value over a whole range is at the end of the range or of the last tooth, and no input
needs to be tried.
"""

from dataclasses import dataclass

from ...algebra.integers import ceil_div


@dataclass(frozen=True)
class Barrett:
    """x - p floor(x m / 2^bits). As m p < 2^bits, it is never negative, and it is below 2p."""

    p: int
    bits: int

    @property
    def multiplier(self) -> int:
        return (1 << self.bits) // self.p

    def __call__(self, x: int) -> int:
        return x - self.p * ((x * self.multiplier) >> self.bits)

    def greatest(self, top: int) -> int:
        """Returns the most for 0 to `top`. No tooth ends lower than the one before it."""
        quotient = (top * self.multiplier) >> self.bits
        tooth_start = ceil_div(quotient << self.bits, self.multiplier)
        return max(self(top), self(max(tooth_start - 1, 0)))


@dataclass(frozen=True)
class Fold:
    """The low bits of x, plus its high bits times 2^split mod p. It needs no high product."""

    p: int
    bits: int

    @property
    def split(self) -> int:
        """Leaves few enough high bits for a signed half lane."""
        return self.bits // 2 + 1

    @property
    def weight(self) -> int:
        return (1 << self.split) % self.p

    def __call__(self, x: int) -> int:
        high, low = divmod(x, 1 << self.split)
        return low + high * self.weight

    def greatest(self, top: int) -> int:
        tooth_start = (top >> self.split) << self.split
        return max(self(top), self(max(tooth_start - 1, 0)))
