"""Formulas on elements in memory. Each operator is a call, so a long formula stays short code."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

from ...fields import Operations
from ...ir import W64, Builder, Kernel, Pointer, Table, Value
from .common import builder


class Calls:
    """Moves and tests of one element, which leave nothing of its size in the caller's frame."""

    def __init__(self, operations: Operations) -> None:
        self.operations, self.field = operations, operations.field

    def copy(self, to: Pointer, source: Pointer) -> None:
        to.offset.builder.call(self.operations.select, to, source, source, 0)

    def constant(self, to: Pointer, value: int) -> None:
        """The element whose coefficients are the base-p digits of `value`."""
        k, p, n = to.offset.builder, self.field.characteristic, self.field.degree
        if value < min(p, 2**31):
            k.call(self.operations.from_uint, to, value)
            return
        number, length = 0, self.field.encoded_size
        for i in range(n):
            value, digit = divmod(value, p)
            number |= digit << (i * (1 if p == 2 else 8 * length // n))
        encoding = number.to_bytes(length, "little")
        name = f"roots_constant_{hashlib.sha256(encoding).hexdigest()[:12]}"
        k.call(self.operations.from_bytes, to, k.table(Table(name, encoding, "An encoding.")))

    @cached_property
    def _is_zero(self) -> Kernel:
        k, f = (
            builder(self.field, "is_zero", "mask = all ones if a is 0, else 0"),
            self.field.single,
        )
        mask, a = k.output("mask", W64.size), k.input("a", f.size)
        mask.store(f.is_zero(f.load(a)).resize(W64))
        return k.finish()

    def is_zero(self, a: Pointer) -> Value:
        """A word of all ones or all zeros."""
        k = a.offset.builder
        mask = k.scratch(f"mask_{len(k.locals)}", W64.size)
        k.call(self._is_zero, mask, a)
        return mask.load(W64)


class Cells:
    """Hands out places in the argument `cells`, from `used` bytes on."""

    def __init__(self, k: Builder, operations: Operations, used: int = 0) -> None:
        self.k, self.operations, self.f, self.used = k, operations, operations.f, used
        self.space, self.calls = k.inout("cells", None), Calls(operations)

    def fresh(self, count: int = 1) -> Cell:
        self.used += count * self.f.size
        return Cell(self, self.space + (self.used - count * self.f.size))

    def constant(self, value: int) -> Cell:
        cell = self.fresh()
        self.calls.constant(cell.at, value)
        return cell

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
        cell = self.fresh()
        self.k.call(self.operations.select, cell.at, if_clear.at, if_set.at, word)
        return cell


@dataclass(frozen=True)
class Cell:
    """1 / 0 is 0."""

    cells: Cells
    at: Pointer

    def copy_to(self, to: Pointer) -> None:
        self.cells.calls.copy(to, self.at)

    def is_zero(self) -> Value:
        return self.cells.calls.is_zero(self.at)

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
