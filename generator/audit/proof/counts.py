"""Covers every count of a kernel on arrays with a few runs, by induction over its main loop.

The loop takes a *group* of elements on each trip. Take the count c + m groups, for a small c and
any m. The first m + 1 trips are all like trip j, for any j up to m, which is run once with j
unknown: it must touch only group j of each array, and learn nothing from earlier trips but sums
that it adds to. All that follows must touch only what lies after those groups. With the unknown
parts of its addresses struck out, that is the run for the count c.
"""

from collections.abc import Callable, Mapping
from typing import Any

from ...ir import Carry, Loop, Node
from .indices import LONGEST, Affine
from .machine import Domain, Machine, Memory, Program, UnprovedError, View

# Given a loop variable's bits: a value for the sum so far, and what gives the sum after all trips
# from that after one. The latter gives None if the variable is not a sum.
Summing = Callable[[int], tuple[Any, Callable[[Any], Any]]]


class GroupError(UnprovedError):
    """The loop takes another number of elements on each trip."""


def forget_variables(loop: Loop, values: dict[int, Any]) -> list[Carry]:
    """Makes them unknown, but for a register that each trip fills with its first value again."""
    constants = {s.id: s.imm[0] for s in loop.body if isinstance(s, Node) and s.op == "const"}
    changing = [c for c in loop.carries if constants.get(c.next, -1) != values[c.first]]
    values.update({c.id: None if c in changing else values[c.first] for c in loop.carries})
    return changing


class AnyCount(Machine):
    """`arrays` gives the bytes of an element of each. m is j + k."""

    def __init__(
        self,
        program: Program,
        domain: Domain,
        arrays: Mapping[Memory, int],
        group: int,
        summing: Summing | None,
    ) -> None:
        super().__init__(program, domain)
        self.arrays, self.group, self.summing = arrays, group, summing
        most = LONGEST // group // max(arrays.values())
        self.bounds = most, most
        self.phase = "before"

    def count(self, least: int) -> Affine:
        return Affine(least, (self.group, self.group), self.bounds)

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop, stride = values[loop.stop], loop.stride
        if isinstance(stop, int) or self.phase != "before":
            super().loop(loop, values)
            return
        regular = isinstance(stop, Affine) and stop.slopes == (stride, stride)
        if not regular or stop.constant < 1 or stop.is_negative() is not False:
            raise GroupError("no loop takes the arrays a group at a time")
        totals = {}
        changing = forget_variables(loop, values)
        for carry in changing:
            if self.summing and values[carry.first] == 0:
                values[carry.id], totals[carry.id] = self.summing(carry.type.bits)
        self._enter("inside")
        self.trip(loop, Affine(0, (stride, 0), self.bounds), values)
        self._enter("after")
        for carry in changing:
            values[carry.id] = totals[carry.id](values[carry.id]) if carry.id in totals else None
        for counter in range(stride, stop.constant, stride):
            self.trip(loop, Affine(counter, (stride, stride), self.bounds), values)

    def _enter(self, phase: str) -> None:
        self.phase = phase
        for memory in self.scratch:
            memory.forget()

    def place(self, view: View, size: int, writing: bool) -> int:
        memory, start = view
        if memory not in self.arrays:
            if writing and self.phase != "after" and memory not in self.scratch:
                raise UnprovedError(f"{memory.name} is written before the loop has ended")
            return super().place(view, size, writing)
        step = self.group * self.arrays[memory]
        if isinstance(start, Affine):
            at = start.constant
            inside = self.phase == "inside" and start.slopes == (step, 0) and 0 <= at <= step - size
            after = self.phase == "after" and start.slopes == (step, step) and at >= step
            if inside or after:
                return super().place(View(memory, at), size, writing)
        raise UnprovedError(f"an address in {memory.name} does not move with the loop")
