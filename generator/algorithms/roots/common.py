"""What the kernels of root finding share: their heads, and arithmetic on indexes."""

from ...fields import Field
from ...ir import Builder, Index

_LARGEST_IN_REGISTERS = 128  # bytes


def is_large(field: Field) -> bool:
    """Tells whether elements are better left in memory, and worked on by calls.

    Beside so long a product a call costs nothing, and code and stack frames stay small.
    """
    return field.size > _LARGEST_IN_REGISTERS


def builder(field: Field, name: str, computes: str, **notes: str) -> Builder:
    return Builder(f"roots_{name}", f"{computes}, over {field.description}.", **notes)


def computed(index: Index) -> Index:
    """Computes an index once. Otherwise each address that uses it would add up its terms again."""
    return Index.of(index.value())


def minimum(a: Index, b: Index | int) -> Index:
    if isinstance(b, int) and not a.terms:
        return a.builder.index(min(a.constant, b))
    return (a < b).select(a, b)


def divided(a: Index, by: int) -> Index:
    """Divides by a power of 2. A constant stays one, so that it can be part of an address."""
    if not a.terms:
        return a.builder.index(a.constant // by)
    return a >> (by.bit_length() - 1) if by > 1 else a
