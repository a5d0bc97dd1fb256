"""Sequences of steps on a work space that know their price before any of them is emitted.

There are thousands of plans for a power of X, far too many to compile. But they all string
together the same few operations. So the cost model prices each operation once, by building it, and
a routine adds up those prices in the same expression that says what to emit.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...fields import Field
from ...fields.pricing import price, product_price
from ...ir import Index, Layout, Pointer, Workspace
from ...targets import Target

# It is called as operation(ring, *arguments, degree), with the ring's work space, and emits IR.
Operation = Callable[..., None]

ROW = "row"  # stands for the row at hand, in a routine that is repeated for each row
_APART = 1 << 24  # bytes between the arguments of a trial, so that none overlap


class Scope(NamedTuple):
    """What a routine works on. `work` has a member "ring", whose modulus has that degree."""

    work: Workspace
    degree: Index
    row: Pointer | None = None

    def resolve(self, argument: str | int) -> Pointer | Index:
        if isinstance(argument, int):
            return self.degree.builder.index(argument)
        return self.row if argument == ROW and self.row else self.work[argument]


@dataclass(slots=True)
class Routine:
    """`a + b` runs a and then b, and `a * n` runs a loop of n trips."""

    cycles: float = 0
    emit: Callable[[Scope], None] = lambda scope: None

    def __add__(self, other: Routine) -> Routine:
        def emit(scope: Scope) -> None:
            self.emit(scope)
            other.emit(scope)

        return Routine(self.cycles + other.cycles, emit)

    def __mul__(self, trips: int) -> Routine:
        def emit(scope: Scope) -> None:
            for _ in scope.degree.builder.loop(trips):
                self.emit(scope)

        return Routine(self.cycles * trips, emit)


def _waiting_for_calls(field: Field) -> Target:
    """Returns the field's target, on which each call also waits for the last one's results.

    That is so where calls are short. If a product makes calls itself, the wait is not felt.
    """
    target, cpu = field.target, field.target.cpu
    product = product_price(target, field.lanes)
    wait = round(min(product.latency, 4 * cpu.forwarding_cycles))
    waiting = Target(target.name, target.isa, replace(cpu, call_cycles=cpu.call_cycles + wait))
    return waiting if product_price(waiting, field.lanes) == product else target


class Routines:
    """Makes routines of single operations, and prices them for a modulus of the full degree."""

    def __init__(self, field: Field, degree: int) -> None:
        self.degree, self.target = degree, _waiting_for_calls(field)
        self._prices: dict[Operation, float] = {}

    def of(self, operation: Operation, ring: Layout, *arguments: str | int) -> Routine:
        """An argument is the path of a member of the work space, or a count.

        An operation is priced once, so its time must not depend on the count.
        """

        def emit(scope: Scope) -> None:
            operation(scope.work.part("ring"), *map(scope.resolve, arguments), scope.degree)

        def trial(r: Pointer, *_: Pointer) -> None:
            k = r.offset.builder
            given = (
                k.index(argument) if isinstance(argument, int) else r + (i + 1) * _APART
                for i, argument in enumerate(arguments)
            )
            operation(Workspace(r, ring), *given, k.index(self.degree))

        if operation not in self._prices:
            self._prices[operation] = price(self.target, trial).throughput
        return Routine(self._prices[operation], emit)
