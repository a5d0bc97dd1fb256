"""Runs only the index values of a kernel, to learn its trips, its calls and the bytes it touches.

Data is followed too in a kernel that declassifies, on the bytes that the timing program will use.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from generator.emit.link import Unit
from generator.ir import INDEX, Address, Block, Buffer, Call, Loop, Node, Scalar
from generator.ir.operations import evaluate
from generator.ir.program import as_c_int

Counts = tuple[int, ...]  # for each argument; 0 for any that is no count

# Argument i starts as these bytes from i * SHIFT on, repeated. A word argument has the first eight.
NOISE = random.Random(0).randbytes(65521)
SHIFT = 4099
_MOST_BYTES = 1 << 26


class UnfitError(Exception):
    """The kernel cannot run with these counts."""


@dataclass(eq=False)
class Trace:
    trips: Counter[int] = field(default_factory=Counter)  # of each loop in all, by its counter
    calls: Counter[tuple[str, Counts, "Trace"]] = field(default_factory=Counter)
    reach: Counter[int] = field(default_factory=Counter)  # bytes, by buffer
    result: int | None = None  # if it is an index, or data was followed


class Tracer:
    """`budget` is the number of loop trips left to follow."""

    def __init__(self) -> None:
        self.budget = 0
        self._known: dict[tuple[str, Counts], Trace] = {}
        self.blocks: dict[tuple[str, int], Block] = {}

    def trace(self, unit: Unit, counts: Counts) -> Trace:
        if (unit.symbol, counts) not in self._known:
            word = int.from_bytes(NOISE[:8], "little")
            args = [
                _View(NOISE, {}, i * SHIFT) if isinstance(p, Buffer) else n if is_count(p) else word
                for i, (p, n) in enumerate(zip(unit.kernel.params, counts, strict=True))
            ]
            self._known[unit.symbol, counts] = _Walker(self, unit, args, bool(unit.leaks)).run()
        return self._known[unit.symbol, counts]


def _index_steps(block: Block) -> Block:
    """Keeps the statements that addresses depend on, and the outermost accesses of each kind."""
    kept: list[Node | Loop | Call] = []
    spans: dict[tuple[int, int | None], list[Node]] = {}
    for s in block:
        if not isinstance(s, Node) or (s.type == INDEX and s.op != "store"):
            kept.append(s)
        elif s.address:
            spans.setdefault((s.address.buffer.id, s.address.index_id), []).append(s)
    for nodes in spans.values():
        addresses = [node.address for node in nodes if node.address]
        start = min(address.offset for address in addresses)
        size = max(address.offset + address.size for address in addresses) - start
        kept.append(Node(0, "touch", INDEX, address=addresses[0]._replace(offset=start, size=size)))
    return tuple(kept)


class _View(NamedTuple):
    """This is memory from `start` on: the bytes `stored`, over those of `initial`, repeated."""

    initial: bytes
    stored: dict[int, int]
    start: int

    def read(self, offset: int, size: int) -> bytes:
        span = range(self.start + offset, self.start + offset + size)
        return bytes(self.stored.get(at, self.initial[at % len(self.initial)]) for at in span)


class _Walker:
    """`args` has a number or a view for each argument."""

    def __init__(
        self, tracer: Tracer, unit: Unit, args: Sequence[int | _View], with_data: bool
    ) -> None:
        self.tracer, self.unit, self.with_data, self.trace = tracer, unit, with_data, Trace()
        given = {param.id: arg for param, arg in zip(unit.kernel.params, args, strict=True)}
        self.values = {value: arg for value, arg in given.items() if isinstance(arg, int)}
        self.views = {buffer: arg for buffer, arg in given.items() if isinstance(arg, _View)}
        for buffer in unit.kernel.locals:
            self.views[buffer.id] = _View(buffer.table.data if buffer.table else NOISE, {}, 0)

    def run(self) -> Trace:
        try:
            self.block(self.unit.kernel.body, -1)
        except ValueError as error:  # such as a shift by more than a word
            raise UnfitError(f"these arguments lead to {error}") from None
        result = self.unit.kernel.result
        if result is not None and result in self.values:
            self.trace.result = as_c_int(self.values[result]) % 2**64
        return self.trace

    def touch(self, address: Address, size: int) -> int:
        buffer = address.buffer
        start = (
            address.offset + (0 if address.index_id is None else self.values[address.index_id])
        ) % 2**64
        if start + size > (_MOST_BYTES if buffer.size is None else buffer.size):
            raise UnfitError(f"it reaches outside {buffer.name}")
        self.trace.reach[buffer.id] = max(self.trace.reach[buffer.id], start + size)
        return start

    def access(self, node: Node, address: Address) -> None:
        start, view = self.touch(address, address.size), self.views[address.buffer.id]
        if node.op == "store":
            data = self.values[node.args[0]].to_bytes(node.type.size, "little")
            view.stored.update(enumerate(data[: address.size], view.start + start))
        elif node.op != "touch":
            copies = node.type.size // address.size if node.op == "load_splat" else 1
            self.values[node.id] = int.from_bytes(view.read(start, address.size) * copies, "little")

    def block(self, block: Block, counter: int) -> None:
        blocks, key = self.tracer.blocks, (self.unit.symbol, counter)
        if key not in blocks:
            blocks[key] = _index_steps(block)
        for s in block if self.with_data else blocks[key]:
            if isinstance(s, Loop):
                self.loop(s)
            elif isinstance(s, Call):
                self.call(s)
            elif s.address:
                self.access(s, s.address)
            else:
                self.values[s.id] = evaluate(s, [self.values[arg] for arg in s.args])

    def loop(self, loop: Loop) -> None:
        values = self.values
        if not loop.predicate and values[loop.stop] > self.tracer.budget * loop.stride:
            raise UnfitError("it runs too long")
        variables = [
            variable for variable in loop.variables if self.with_data or variable.type == INDEX
        ]
        values.update({variable.id: values[variable.first] for variable in variables})
        for counter in loop.counters(values):
            self.tracer.budget -= 1
            if self.tracer.budget < 0:
                raise UnfitError("it runs too long")
            self.trace.trips[loop.counter] += 1
            values[loop.counter] = counter
            self.block(loop.body, loop.counter)
            values.update({variable.id: values[variable.next] for variable in variables})

    def call(self, call: Call) -> None:
        callee = self.unit.callees[call.callee.name]
        pairs = list(zip(callee.kernel.params, call.args, strict=True))
        counts = tuple(
            self.values[arg] if isinstance(arg, int) and is_count(param) else 0
            for param, arg in pairs
        )
        if self.with_data:
            args = [self.values[a] if isinstance(a, int) else self.view(a) for a in call.args]
            trace = _Walker(self.tracer, callee, args, with_data=True).run()
        else:
            trace = self.tracer.trace(callee, counts)
        self.trace.calls[call.callee.name, counts, trace] += 1
        if call.result is not None and trace.result is not None:
            self.values[call.result] = trace.result
        for param, arg in pairs:
            if isinstance(arg, Address) and trace.reach[param.id]:
                self.touch(arg, trace.reach[param.id])

    def view(self, address: Address) -> _View:
        whole = self.views[address.buffer.id]
        return whole._replace(start=whole.start + self.touch(address, 0))


def is_count(param: Buffer | Scalar) -> bool:
    return isinstance(param, Scalar) and param.type == INDEX
