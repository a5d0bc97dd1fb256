"""Matrices over GF(2^8) and GF(2^16), given as rows of whatever `Field.array` takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from ctypes import c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from .array import Array, Bytes, encodings_of

if TYPE_CHECKING:
    from .field import Field


def _matrix(field: Field, name: str, rows: Sequence[Iterable[Any]], columns: int) -> Array:
    """Returns the entries, row by row."""
    most = field._limit(name, "MAX_ORDER")
    if max(len(rows), columns) > most:
        raise ValueError(f"{name} takes at most {most} rows and columns")
    entries = Array(field, len(rows) * columns)
    for i, row in enumerate(map(field.array, rows)):
        if len(row) != columns:
            raise ValueError(f"row {i} of the matrix has {len(row)} entries, not {columns}")
        entries._held[i * columns : (i + 1) * columns] = row._held
    return entries


def _pointers(blocks: Sequence[Bytes]) -> object:
    return (c_void_p * len(blocks))(*(block.ctypes.data for block in blocks))


def combine(field: Field, rows: Sequence[Iterable[Any]], blocks: Sequence[Any]) -> list[bytes]:
    matrix = _matrix(field, "combine", rows, len(blocks))
    given = [encodings_of(field, bytes(b) if isinstance(b, Array) else b) for b in blocks]
    lengths = {block.size for block in given}
    if len(lengths) != 1:
        raise ValueError("combine takes at least one block, and all of one length")
    length = lengths.pop()
    made = [np.empty(length, np.uint8) for _ in rows]
    sizes = map(c_size_t, (len(given), length))
    arguments = _pointers(made), c_size_t(len(made)), matrix._held.ctypes, _pointers(given), *sizes
    field._library.call("combine", *arguments)
    return [block.tobytes() for block in made]


def invert_matrix(field: Field, rows: Sequence[Iterable[Any]]) -> list[Array]:
    n = len(rows)
    matrix = _matrix(field, "invert_matrix", rows, n)
    field._library.call("invert_matrix", matrix._held.ctypes, matrix._held.ctypes, c_size_t(n))
    return [matrix[i * n : (i + 1) * n] for i in range(n)]
