"""Formulas on elements in memory. Each operator is a call, so a long formula stays short code."""

from __future__ import annotations

from dataclasses import dataclass

from ...ir import W64, Builder, Kernel, Pointer, Value
from ..field import Element, Operations


class Cells:
    """Hands out places in the argument `cells`, from `used` bytes on."""

    def __init__(self, k: Builder, operations: Operations, used: int = 0) -> None:
        self.k, self.operations, self.f, self.used = k, operations, operations.f, used
        self.space = k.inout("cells", None)

    def fresh(self, count: int = 1) -> Cell:
        self.used += count * self.f.size
        return Cell(self, self.space + (self.used - count * self.f.size))

    def holding(self, value: Element) -> Cell:
        cell = self.fresh()
        self.f.store(cell.at, value)
        return cell

    def constant(self, value: int) -> Cell:
        return self.holding(self.f.constant(self.k, value))

    def fraction(self, numerator: int, denominator: int = 1) -> Cell:
        p = self.operations.field.characteristic
        return self.constant(numerator * pow(denominator, -1, p) % p)

    def array(self, at: Pointer, count: int) -> list[Cell]:
        return [Cell(self, at + i * self.f.size) for i in range(count)]

    def result(self, kernel: Kernel, *args: Cell) -> Cell:
        cell = self.fresh()
        self.k.call(kernel, cell.at, *(arg.at for arg in args))
        return cell

    def select(self, word: Value, if_set: Cell, if_clear: Cell) -> Cell:
        return self.holding(self.f.select(self.f.mask(word), if_set.load(), if_clear.load()))


@dataclass(frozen=True)
class Cell:
    """1 / 0 is 0."""

    cells: Cells
    at: Pointer

    def load(self) -> Element:
        return self.cells.f.load(self.at)

    def copy_to(self, to: Pointer) -> None:
        self.cells.f.store(to, self.load())

    def is_zero(self) -> Value:
        """A word of all ones or all zeros."""
        return self.cells.f.is_zero(self.load()).resize(W64)

    def __add__(self, other: Cell) -> Cell:
        return self.cells.result(self.cells.operations.add, self, other)

    def __sub__(self, other: Cell) -> Cell:
        return self.cells.result(self.cells.operations.sub, self, other)

    def __neg__(self) -> Cell:
        return self.cells.result(self.cells.operations.neg, self)

    def __mul__(self, other: Cell) -> Cell:
        return self.cells.result(self.cells.operations.mul, self, other)

    def inverse(self) -> Cell:
        return self.cells.result(self.cells.operations.inv, self)

    def square_root(self) -> Cell:
        return self.cells.result(self.cells.operations.sqrt, self)
