"""Memory is arrays with rows of items, whose sizes and contents are unknown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from ..executor import UnprovedError
from .paths import Number, Paths, Unknown

# Gives the item in a row and a column, or None if nothing is known or asked of it.
Content = Callable[[Unknown, Unknown], Number | None]
Items = Callable[[Unknown], Number | None]  # the same for a part of one row


def anything(row: Unknown, column: Unknown) -> None:
    return None


class ItemArray:
    """The kernel has left `found` in it, and the algorithm `wanted`. An item has `size` bytes.

    Nothing is known of the arrays that it `may_overlap`, once it is written.
    """

    def __init__(
        self,
        paths: Paths,
        name: str,
        size: int,
        width: Number,
        content: Content = anything,
        rows: Number = 1,
    ) -> None:
        self.paths, self.name, self.size = paths, name, size
        self.width, self.rows = paths.number(width), paths.number(rows)
        self.found = self.wanted = content
        self.may_overlap: Sequence[ItemArray] = ()
        self.is_constant = False

    def constant(self) -> Self:
        """Forbids writing to it, even what it holds already."""
        self.is_constant = True
        return self

    @property
    def extent(self) -> Unknown:
        """The bytes from its start to that of the next array."""
        return self.rows * self.width * self.size

    def row_of(self, offset: Unknown) -> tuple[Unknown, Unknown]:
        """Returns a row, and the offset from its start. `place` checks this guess."""
        row, pitch = self.paths.number(0), self.width * self.size
        if self.rows.constant != 1 and len(pitch.terms) == 1:
            ((unit, slope),) = pitch.terms
            rest = (
                (tuple(y for y in x if y not in unit), (c + slope // 2) // slope)
                for x, c in offset.terms
                if set(unit) <= set(x)
            )
            row = Unknown(self.paths, rest)
        return row, offset - row * pitch

    def place(self, offset: Unknown, size: Unknown) -> ItemRange | None:
        """Returns the items that these bytes are, if they are shown to lie in one row."""
        row, offset = self.row_of(offset)
        if any(c % self.size for _, c in (*offset.terms, *size.terms)):
            return None
        start, count = offset // self.size, size // self.size
        margins = row, self.rows - 1 - row, start, count, self.width - start - count
        return ItemRange(self, row, start, count) if self.paths.shows(*margins) else None

    def compare(self) -> None:
        def check() -> None:
            row = self.paths.between(0, self.rows - 1)
            column = self.paths.between(0, self.width - 1)
            if (wanted := self.wanted(row, column)) is not None:
                found = self.found(row, column)
                if found is None or not self.paths.same(found, wanted):
                    raise UnprovedError(f"{self.name} is not found to be what the algorithm makes")

        if self.wanted not in (self.found, anything):
            self.paths.explore(check)


class ItemRange(NamedTuple):
    """These are `length` items of one row."""

    array: ItemArray
    row: Unknown
    start: Unknown
    length: Unknown

    def items(self) -> Items:
        """Returns what they are now. Later writes do not change that."""
        content = self.array.found
        return lambda i: content(self.row, self.start + i)

    def write(self, items: Items) -> None:
        array, old = self.array, self.array.found
        if array.is_constant:
            raise UnprovedError(f"it writes to {array.name}")

        def content(row: Unknown, column: Unknown) -> Number | None:
            if row.equals(self.row) and self.start <= column < self.start + self.length:
                return items(column - self.start)
            return old(row, column)

        array.found = content
        for other in array.may_overlap:
            other.found = anything

    def is_apart_from(self, other: ItemRange) -> bool:
        gaps = (
            gap
            for a, b in ((self, other), (other, self))
            for gap in (a.row - b.row - 1, a.start - b.start - b.length)
        )
        if self.array is other.array:
            return any(map(self.array.paths.shows, gaps))
        return other.array not in self.array.may_overlap


class Cursor(NamedTuple):
    """This is a number of bytes into some arrays, which lie one after another."""

    arrays: Sequence[ItemArray]
    offset: Number = 0

    def moved(self, distance: Number) -> Cursor:
        return Cursor(self.arrays, self.offset + distance)

    def place(self, size: Number) -> ItemRange:
        number = self.arrays[0].paths.number
        offset = number(self.offset)
        for array in self.arrays:
            if place := array.place(offset, number(size)):
                return place
            offset -= array.extent
        names = ", ".join(array.name for array in self.arrays)
        raise UnprovedError(f"an access is not found to lie within one of {names}")
