"""An index that depends on a count which is not fixed is c + s j + t k + ..., for unknown j, k, ...

Sums and multiples hold modulo 2^64. A sign or a mask is taken only if it is the same for all whole
numbers from 0 up to the unknowns' bounds.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import add, or_

from ...ir import Node, Predicate
from ...ir.program import as_signed

LONGEST = 2**56  # bytes of an array
_ALL = 2**64 - 1


@dataclass(frozen=True, slots=True)
class Affine:
    constant: int
    slopes: tuple[int, ...]
    bounds: tuple[int, ...]  # the greatest value of each unknown

    @staticmethod
    def unknown(number: int, bounds: tuple[int, ...]) -> Affine:
        return Affine(0, tuple(int(i == number) for i in range(len(bounds))), bounds)

    def _with(self, constant: int, *slopes: int) -> Affine | int:
        slopes = tuple(map(as_signed, slopes))
        return Affine(as_signed(constant), slopes, self.bounds) if any(slopes) else constant & _ALL

    def __add__(self, other: Affine | int) -> Affine | int:
        if isinstance(other, int):
            return Affine(as_signed(self.constant + other), self.slopes, self.bounds)
        return self._with(self.constant + other.constant, *map(add, self.slopes, other.slopes))

    def __mul__(self, factor: int) -> Affine | int:
        return self._with(self.constant * factor, *(slope * factor for slope in self.slopes))

    __radd__, __rmul__ = __add__, __mul__

    @property
    def ends(self) -> tuple[int, int]:
        """The least and the greatest value, if nothing wraps."""
        ends = [slope * bound for slope, bound in zip(self.slopes, self.bounds, strict=True)]
        low, high = sum(end for end in ends if end < 0), sum(end for end in ends if end > 0)
        return self.constant + low, self.constant + high

    def is_negative(self) -> bool | None:
        low, high = self.ends
        if low >= 0 and high < 2**63:
            return False
        return True if low >= -(2**63) and high < 0 else None

    def satisfies(self, predicate: Predicate) -> bool | None:
        """Tells whether the predicate holds, if that is the same for all values of the unknowns."""
        if self.is_negative():
            return predicate.holds(-1)
        asks_sign = predicate in (Predicate.NEGATIVE, Predicate.NONNEGATIVE)
        least = self if asks_sign else Affine(self.constant - 1, self.slopes, self.bounds)
        return predicate.holds(1) if self.is_negative() is least.is_negative() is False else None

    @property
    def step(self) -> int:
        """Returns the power of two below which the bits are those of the constant."""
        every = reduce(or_, self.slopes)
        return every & -every

    def divided(self, divisor: int) -> Affine | None:
        """Returns the quotient of an index that is not negative, if it has no remainder."""
        if any(part % divisor for part in (self.constant, *self.slopes)):
            return None
        slopes = tuple(slope // divisor for slope in self.slopes)
        return Affine(self.constant // divisor, slopes, self.bounds)

    def _remainder(self, unit: int) -> Affine | int | None:
        """Returns the remainder by a power of two, if the terms that it keeps stay below that."""
        rest = self._with(self.constant % unit, *(slope % unit for slope in self.slopes))
        return rest if isinstance(rest, int) or 0 <= rest.ends[0] <= rest.ends[1] < unit else None

    def masked(self, mask: int) -> Affine | int | None:
        if mask < self.step:
            return self.constant & mask
        if _ALL - mask < self.step:
            return self + -(self.constant & (_ALL - mask))
        low = min(mask, _ALL - mask)
        if low & (low + 1) or (rest := self._remainder(low + 1)) is None:
            return None
        return rest if low == mask else self + rest * -1

    def shifted_right(self, count: int, signed: bool) -> Affine | int | None:
        negative = self.is_negative()
        if negative is not None and count == 63:
            return (_ALL if signed else 1) if negative else 0
        whole = self.masked(-(1 << count) & _ALL) if negative is False else None
        if isinstance(whole, Affine):
            return whole.divided(1 << count) if whole.is_negative() is False else None
        return None if whole is None else whole >> count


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
