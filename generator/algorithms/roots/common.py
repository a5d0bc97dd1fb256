"""What the kernels of root finding share: their heads, tables and loops."""

from collections.abc import Iterator, Sequence

from ...fields import Arithmetic, Element, Field
from ...ir import Builder, Carried, Index, Pointer, Table

_MOST_IN_REGISTERS = 128  # bytes


def is_bulky(field: Field) -> bool:
    return field.size > _MOST_IN_REGISTERS


def builder(field: Field, name: str, computes: str, **notes: str) -> Builder:
    return Builder(f"roots_{name}", f"{computes}, over {field.description}.", **notes)


def numbers(name: str, values: Sequence[int], doc: str) -> Table:
    """Four bytes each."""
    return Table(f"roots_{name}", b"".join(n.to_bytes(4, "little") for n in values), doc)


def held(index: Index) -> Index:
    """Computed here and now. Otherwise each address that uses it would add up its terms again."""
    return Index.of(index.value())


def minimum(a: Index, b: Index | int) -> Index:
    """Of numbers below 2^63."""
    return (a - b) * ((a - b) >> 63) + b


def blocks(
    k: Builder, f: Arithmetic, count: Index, state: Carried | None = None
) -> Iterator[Index]:
    """The offsets of the blocks that cover `count` elements."""
    return k.loop(count * f.size, state, stride=f.width * f.size)


def load_apart(f: Arithmetic, at: Pointer) -> Element:
    """A block whose elements were written by different stores, which one load would wait for."""
    if f.width > 2:
        return f.load(at)
    return f.load_lanes([at + lane * f.size for lane in range(f.width)])
