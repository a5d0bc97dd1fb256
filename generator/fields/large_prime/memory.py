"""Copies, choices and tests of blocks of memory, whatever they stand for."""

from collections.abc import Iterable

from ...ir import Builder, Pointer, Table, Type, Value


def copy(r: Pointer, a: Pointer, size: int, kind: Type) -> None:
    for at, length in r.offset.builder.pieces(size, kind):
        (r + at).store((a + at).load(kind, length), length)


def choose(
    r: Pointer, mask: Value, if_set: Pointer, if_clear: Pointer, size: int, kind: Type
) -> None:
    """`mask` is a word of all ones or all zeros."""
    mask = mask.splat(kind)
    for at, length in mask.builder.pieces(size, kind):
        x, y = ((place + at).load(kind, length) for place in (if_set, if_clear))
        (r + at).store(y ^ ((x ^ y) & mask), length)


def clear_if(r: Pointer, mask: Value, size: int, kind: Type) -> None:
    mask = mask.splat(kind)
    for at, length in mask.builder.pieces(size, kind):
        (r + at).store((r + at).load(kind, length).without(mask), length)


def offsets(k: Builder, name: str, numbers: Iterable[int], doc: str) -> Pointer:
    """A table for `load_index(4)`."""
    return k.table(Table(name, b"".join(n.to_bytes(4, "little") for n in numbers), doc))
