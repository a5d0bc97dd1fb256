"""Proves a nest of loops for all its counts, by one trip of each whose number is unknown.

Counts and the numbers of trips are *symbols*, and an index is a polynomial in them. A claim says
how many trips each loop makes, and which *windows* of its arrays a trip may touch. The windows that
are written must cover what the claim speaks of, each once. What a trip makes of its windows then
holds for every trip, since it can learn nothing from the others.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...ir import Address, Loop, LoopVariable, Node
from ...ir.program import as_signed
from .executor import Domain, Executor, Program, Region, UnprovedError, View

Symbolic = Any  # a polynomial of a SymPy ring
_SYMBOLS = 12


@cache
def symbols() -> tuple[Symbolic, ...]:
    """The first is the executor's own. The next are the trips' numbers, the outermost first."""
    from sympy import ZZ, ring  # here, or commands that prove nothing would wait for it too

    return tuple(ring([f"n{i}" for i in range(_SYMBOLS)], ZZ)[1:])


def _is_symbolic(value: object) -> bool:
    return getattr(value, "ring", None) is symbols()[0].ring


def _is_index(value: object) -> bool:
    return isinstance(value, int) or _is_symbolic(value)


def _as_polynomial(index: Any) -> Symbolic:
    return symbols()[0].ring(as_signed(index)) if isinstance(index, int) else index


def _on_indexes(node: Node, args: Sequence[Any]) -> Any:
    """Applies an operation modulo 2^64, or returns None if its result is no polynomial."""
    if node.type.is_vector or not all(map(_is_index, args)):
        return None
    a, b = _as_polynomial(args[0]), _as_polynomial(args[-1])
    op = {"addc": "add", "subb": "sub"}.get(node.op) if len(args) == 2 else None
    match op or (node.op if node.imm[:1] in ((), (64,)) else None):
        case "resize" | "declassify":
            result = a
        case "add":
            result = a + b
        case "sub":
            result = a - b
        case "mul":
            result = a * b
        case "shl":
            result = a * (1 << node.imm[1])
        case _:
            return None
    return int(result.coeff(1)) % 2**64 if result.is_ground else result


class Window(NamedTuple):
    """This is memory that the code within `depth` of the loops may touch, or with None any code."""

    memory: Region
    depth: int | None = None


class LoopNest(Executor):
    """`counts` has the trips of each loop. `windows` has them by an array and a place in it."""

    def __init__(
        self,
        program: Program,
        domain: Domain,
        counts: Sequence[Symbolic],
        windows: Mapping[tuple[Region, Symbolic], Window],
    ) -> None:
        super().__init__(program, domain)
        self._counts, self._windows, self._depth, self._entered = counts, windows, 0, 0
        self._arrays = {array for array, _ in windows}

    def run_nest(self, name: str, args: Sequence[Any]) -> None:
        """`args` has a Region for each array, whose content and size do not count."""
        if len(args) != len(self.program.kernel(name).params):
            raise UnprovedError("it does not take the arguments of its contract")
        self.run(name, [View(arg) if isinstance(arg, Region) else arg for arg in args])
        if self._entered < len(self._counts):
            raise UnprovedError("it lacks a loop over one of its counts")

    def operate(self, node: Node, args: list[Any]) -> Any:
        if any(map(_is_symbolic, args)):
            return _on_indexes(node, args)
        return super().operate(node, args)

    def view(self, address: Address, values: dict[int, Any]) -> View:
        array, start = values[address.buffer.id]
        if array not in self._arrays:
            return super().view(address, values)
        via = 0 if address.index_id is None else values[address.index_id]
        if _is_index(via):
            place = _as_polynomial(via)
            offset = int(place.coeff(1))
            window = self._windows.get((array, place - offset))
            if window and window.depth in (None, self._depth):
                return View(window.memory, start + address.offset + offset)
        raise UnprovedError(f"an address in {array.name} is not that of the trip")

    def place(self, view: View, size: int, writing: bool) -> int:
        if isinstance(view.start, int) and view.start % 2**64 + size > view.memory.size:
            raise UnprovedError(f"it goes past the trip's part of {view.memory.name}")
        return super().place(view, size, writing)

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        super().store(view, size, None if _is_symbolic(value) else value, width)

    def _step(self, loop: Loop, variable: LoopVariable, values: Mapping[int, Any]) -> Any:
        """Returns what each trip adds to a variable, if that is one index for all of them."""
        own, known = symbols()[0], dict(values)
        known |= {loop.counter: None, **{each.id: None for each in loop.variables}}
        known[variable.id] = own
        for node in loop.body:
            if isinstance(node, Node) and node.address is None:
                args = [known.get(arg) for arg in node.args]
                known[node.id] = self.operate(node, args) if all(map(_is_index, args)) else None
            elif isinstance(node, Loop):
                known |= {inner.id: None for inner in node.variables}
        after = known.get(variable.next)
        return after - own if _is_symbolic(after) and not (after - own).degree(own) > 0 else None

    def before_trip(self, first: Any, bits: int) -> Any:
        """Returns what a variable that is no index holds on any trip, if anything is known."""
        return None

    def after_trips(self, before: Any, after: Any, bits: int) -> Any:
        """Returns what such a variable holds after the loop, given what a trip made of it."""
        return None

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop, depth = values[loop.stop], self._depth
        if loop.predicate or not _is_symbolic(stop):
            super().loop(loop, values)
            return
        is_next = self._entered == depth < len(self._counts)
        if not is_next or stop != self._counts[depth] * loop.stride:
            raise UnprovedError("a loop does not make the trips of its contract")
        trip, data, starts = symbols()[1 + depth], [], {}
        for variable in loop.variables:
            first = values[variable.first]
            if _is_index(first) and (step := self._step(loop, variable, values)) is not None:
                starts[variable.id] = trip * step + _as_polynomial(first) if step else first
            else:
                starts[variable.id] = self.before_trip(first, variable.type.bits)
                data.append(variable)
        scratch = [(memory, list(memory.cells)) for memory in self.scratch]
        values.update(starts)
        self._depth = self._entered = depth + 1
        self.trip(loop, trip * loop.stride, values)
        self._depth = depth
        ends = {v.id: self.after_trips(starts[v.id], values[v.id], v.type.bits) for v in data}
        values.update(dict.fromkeys(starts) | ends)
        for memory, cells in scratch:
            if any(old and old is not new for old, new in zip(cells, memory.cells, strict=True)):
                raise UnprovedError(f"a trip leaves something in {memory.name} for the next")
            memory.cells = cells
