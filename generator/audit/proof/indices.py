"""An index that depends on a count which is not fixed is c + s j + t k, for whole numbers j and k.

Sums and multiples hold modulo 2^64. A sign or a mask is taken only if it is the same for every j
and k within their bounds.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...ir import Node, Predicate
from ...ir.program import as_signed

LONGEST = 2**56  # bytes of an array
_ALL = 2**64 - 1


@dataclass(frozen=True, slots=True)
class Affine:
    constant: int
    slopes: tuple[int, int]
    bounds: tuple[int, int]  # the greatest j and k

    def _with(self, constant: int, s: int, t: int) -> Affine | int:
        slopes = as_signed(s), as_signed(t)
        return Affine(as_signed(constant), slopes, self.bounds) if any(slopes) else constant & _ALL

    def __add__(self, other: Affine | int) -> Affine | int:
        (s, t), c = self.slopes, self.constant
        if isinstance(other, int):
            return self._with(c + other, s, t)
        return self._with(c + other.constant, s + other.slopes[0], t + other.slopes[1])

    def __mul__(self, factor: int) -> Affine | int:
        return self._with(self.constant * factor, self.slopes[0] * factor, self.slopes[1] * factor)

    __radd__, __rmul__ = __add__, __mul__

    def is_negative(self) -> bool | None:
        ends = [slope * bound for slope, bound in zip(self.slopes, self.bounds, strict=True)]
        low = self.constant + sum(end for end in ends if end < 0)
        high = self.constant + sum(end for end in ends if end > 0)
        if low >= 0 and high < 2**63:
            return False
        return True if low >= -(2**63) and high < 0 else None

    def satisfies(self, predicate: Predicate) -> bool | None:
        """Tells whether the predicate holds, if that is the same for every j and k."""
        if self.is_negative():
            return predicate.holds(-1)
        asks_sign = predicate in (Predicate.NEGATIVE, Predicate.NONNEGATIVE)
        least = self if asks_sign else Affine(self.constant - 1, self.slopes, self.bounds)
        return predicate.holds(1) if self.is_negative() is least.is_negative() is False else None

    @property
    def _step(self) -> int:
        """Returns the power of two below which the bits are those of the constant."""
        both = self.slopes[0] | self.slopes[1]
        return both & -both

    def masked(self, mask: int) -> Affine | int | None:
        if mask < self._step:
            return self.constant & mask
        return self + -(self.constant & (_ALL - mask)) if _ALL - mask < self._step else None

    def shifted_right(self, count: int, signed: bool) -> Affine | int | None:
        negative = self.is_negative()
        if negative is not None and count == 63:
            return (_ALL if signed else 1) if negative else 0
        if negative is False and (1 << count) <= self._step:
            return self._with(*(part >> count for part in (self.constant, *self.slopes)))
        return None


def index_operation(node: Node, args: list[Affine | int]) -> Affine | int | None:
    """Applies an operation with an affine operand. Returns None if the result is not affine."""
    op, a, b = node.op, args[0], args[-1]
    if node.type.is_vector:
        return None
    if op in ("resize", "declassify"):
        return a
    if op in ("addc", "subb") and len(args) == 2:
        op = {"addc": "add", "subb": "sub"}[op]
    elif op not in ("and", "xor") and node.imm[:1] != (64,):
        return None
    if op in ("add", "sub"):
        return a + b * (1 if op == "add" else -1)
    if op in ("shl", "shr", "sar") and isinstance(a, Affine):
        count = node.imm[1]
        return a * (1 << count) if op == "shl" else a.shifted_right(count, op == "sar")
    if isinstance(a, int):
        a, b = b, a
    if not (isinstance(a, Affine) and isinstance(b, int)):
        return None
    if op == "xor" and b == _ALL:
        return a * -1 + -1
    if op == "mul":
        return a * b
    return a.masked(b) if op == "and" else None
