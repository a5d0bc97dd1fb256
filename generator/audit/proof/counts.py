"""Covers every count of a kernel on arrays with a few runs, by induction over its main loop.

The loop takes a *group* of elements on each trip. Take the count c + m groups, for a small c and
any m. The first m + 1 trips are all like trip j, for any j up to m, which is run once with j
unknown: it must touch only group j of each array, and learn nothing from earlier trips.
All that follows must touch only what lies after those groups. With the unknown
parts of its addresses struck out, that is the run for the count c.
"""

from collections.abc import Mapping
from typing import Any

from ...ir import Call, Loop, LoopVariable, Node, walk
from .executor import Domain, Executor, Program, Region, UnprovedError, View
from .indices import LONGEST, Affine


class GroupError(UnprovedError):
    """The loop takes another number of elements on each trip."""


def _step(carry: LoopVariable, nodes: Mapping[int, Node], values: Mapping[int, Any]) -> int | None:
    """Returns what each trip adds to a variable, if that is constant. `nodes` are the body's."""

    def known(value: int) -> int | None:
        if value in nodes:
            return nodes[value].imm[0] if nodes[value].op == "const" else None
        found = values.get(value)
        return found if isinstance(found, int) else None

    if known(carry.next) is not None and known(carry.next) == values[carry.first]:
        return 0  # a register that is filled with its first value again
    value, step = carry.next, 0
    while value != carry.id:
        node = nodes.get(value)
        if node is None or not node.args or node.type.is_vector or carry.type.is_vector:
            return None
        value, last = node.args[0], known(node.args[-1])
        is_sum = node.op in ("addc", "subb") or (node.op in ("add", "sub") and node.imm == (64,))
        if is_sum and len(node.args) == 2 and last is not None:
            step += last if node.op[0] == "a" else -last
        elif node.op not in ("resize", "declassify"):
            return None
    return step if isinstance(values[carry.first], int | Affine) else None


def set_variables(
    loop: Loop, values: dict[int, Any], trips: Affine | int | None
) -> list[LoopVariable]:
    """Sets a loop's variables to their values after so many trips. Returns those left unknown."""
    inner: set[int | None] = set()
    for s in walk((loop,)):
        if isinstance(s, Loop):
            inner.update((s.counter, *(carry.id for carry in s.variables)))
        else:
            inner.add(s.result if isinstance(s, Call) else s.id)
    outer = {value: held for value, held in values.items() if value not in inner}
    nodes, unknown = {s.id: s for s in loop.body if isinstance(s, Node)}, []
    for carry in loop.variables:
        step, first = _step(carry, nodes, outer), values[carry.first]
        if step == 0:
            values[carry.id] = first
        elif step is not None and trips is not None:
            total = trips * step + first
            values[carry.id] = total % 2**64 if isinstance(total, int) else total
        else:
            values[carry.id] = None
            unknown.append(carry)
    return unknown


class AnyCount(Executor):
    """Runs a kernel for c + m groups, where m is j + k. `arrays` gives each one's element size."""

    def __init__(
        self,
        program: Program,
        domain: Domain,
        arrays: Mapping[Region, int],
        group: int,
    ) -> None:
        super().__init__(program, domain)
        self.arrays, self.group = arrays, group
        most = LONGEST // group // max(arrays.values())
        self.bounds = most, most
        self.phase = "before"

    def count(self, least: int) -> Affine:
        return Affine(least, (self.group, self.group), self.bounds)

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop, stride = values[loop.stop], loop.stride
        if stop is None and self.phase == "before":
            raise GroupError("no loop takes the arrays a group at a time")
        if loop.predicate or isinstance(stop, int) or self.phase != "before":
            super().loop(loop, values)
            return
        regular = isinstance(stop, Affine) and stop.slopes == (stride, stride)
        if not regular or stop.constant < 1 or stop.is_negative() is not False:
            raise GroupError("no loop takes the arrays a group at a time")
        self.whole_groups(loop, values)
        for counter in range(stride, stop.constant, stride):
            self.trip(loop, Affine(counter, (stride, stride), self.bounds), values)

    def whole_groups(self, loop: Loop, values: dict[int, Any]) -> None:
        """Stands for the first m + 1 trips."""
        set_variables(loop, values, Affine(0, (1, 0), self.bounds))
        self.enter("inside")
        self.trip(loop, Affine(0, (loop.stride, 0), self.bounds), values)
        self.enter("after")
        set_variables(loop, values, Affine(1, (1, 1), self.bounds))

    def enter(self, phase: str) -> None:
        self.phase = phase
        self.forget_scratch()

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
