"""Runs a kernel (out, in, count) on rows of `count` elements, for many counts at once.

A count is c + (j + k) w, for any j and k and a width w. So the slope of an address in k tells its
row. A region holds only the few columns that a run may touch, of every row.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ....ir import Loop
from ..counts import AnyCount
from ..executor import Domain, Executor, Program, Region, UnprovedError, View
from ..indices import LONGEST, Affine


class _Rows(AnyCount, ABC):
    """`arrays` have elements of `stride` bytes: in each row a block of them, or else `least`."""

    has_blocks: ClassVar[bool]

    def __init__(
        self,
        program: Program,
        domain: Domain,
        arrays: tuple[Region, Region],
        stride: int,
        width: int,
        least: int,
    ) -> None:
        super().__init__(program, domain, dict.fromkeys(arrays, stride), width)
        most = LONGEST // (width * max(stride, *(array.size for array in arrays)))
        self.bounds, self.least = (most, most), least
        columns = width if self.has_blocks else least
        self._step, self._row, self._columns = width * stride, least * stride, columns * stride

    @abstractmethod
    def _slopes(self, row: int) -> tuple[int, int] | None:
        """Returns the slopes of an address in this row, or None if no access is allowed now."""

    def _row_of(self, start: Affine) -> int:
        return start.slopes[0] // self._step - 1

    def place(self, view: View, size: int, writing: bool) -> int:
        memory, start = view
        if memory not in self.arrays:
            return Executor.place(self, view, size, writing)
        if isinstance(start, Affine) and (row := self._row_of(start)) >= 0:
            at = start.constant - row * self._row
            if start.slopes == self._slopes(row) and 0 <= at <= self._columns - size:
                return Executor.place(self, View(memory, row * self._columns + at), size, writing)
        raise UnprovedError(f"an address in {memory.name} is not found to lie in its block")


class EachBlock(_Rows):
    """Runs trip j of the one loop over whole blocks, for a c from w to below 2 w."""

    has_blocks = True

    def _slopes(self, row: int) -> tuple[int, int] | None:
        return ((row + 1) * self._step, row * self._step) if self.phase == "inside" else None

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop = values[loop.stop]
        if isinstance(stop, Affine) and not loop.predicate and stop.constant > loop.stride:
            raise UnprovedError("its loop has more trips than there are blocks")
        super().loop(loop, values)


class LastColumns(_Rows):
    """Allows only the c columns after the whole blocks, for a c below w."""

    has_blocks = False

    def _slopes(self, row: int) -> tuple[int, int] | None:
        return (row + 1) * self._step, (row + 1) * self._step

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        Executor.loop(self, loop, values)
