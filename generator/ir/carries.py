"""Arithmetic across 64-bit words: the full product, and chains of additions that pass a carry.

| Operation | Result |
|---|---|
| mul_high, mul_low | the two words of the unsigned product |
| carry, addc | the carry out of a + b + c, and that sum. c is left out of a chain's first link |
| borrow, subb | the same for a - b - c |
| no_carry | a carry of 0 |
| if_carry | c ? b : a for (a, b, c) |

The first of a pair comes right before the second, and the two are one instruction. A value of type
CARRY lives in a flag of the CPU, so the passes keep these operations exactly as they were built.
Between a carry and its last use, a builder may only load, store and use these operations;
`check_allocation` refuses a kernel that loses a carry.
"""

from .program import CARRY, W64
from .values import Value

# The immediate of a sum. LEFT and RIGHT are two chains that interleave; both start at `no_carry`.
FIRST, NEXT, LEFT, RIGHT = range(4)


def _pair(first: str, second: str, args: tuple[Value, ...], *imm: int) -> tuple[Value, Value]:
    k = args[0].builder
    extra = k.emit(first, W64 if first == "mul_high" else CARRY, args, imm)
    return k.emit(second, W64, args, imm), extra


def full_product(shared: Value, other: Value) -> tuple[Value, Value]:
    """Returns the low and the high word. A run of products is fastest with the same `shared`."""
    return _pair("mul_high", "mul_low", (shared, other))


def add_carry(a: Value, b: Value, carry: Value | None, chain: int = NEXT) -> tuple[Value, Value]:
    if carry is None:
        return _pair("carry", "addc", (a, b), FIRST)
    return _pair("carry", "addc", (a, b, carry), chain)


def sub_borrow(a: Value, b: Value, borrow: Value | None) -> tuple[Value, Value]:
    if borrow is None:
        return _pair("borrow", "subb", (a, b), FIRST)
    return _pair("borrow", "subb", (a, b, borrow), NEXT)


def no_carry(beside: Value) -> Value:
    return beside.builder.emit("no_carry", CARRY)


def if_carry(carry: Value, if_set: Value, if_clear: Value) -> Value:
    """`carry` is of any chain but RIGHT."""
    return carry.builder.emit("if_carry", W64, (if_clear, if_set, carry))
