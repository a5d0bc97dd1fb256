"""Runs only the index values of a kernel, to learn its trips, its calls and the bytes it touches.

Data is followed too in a kernel that declassifies, on the bytes that the timing program will use.
"""

import random
from collections import Counter
from dataclasses import dataclass, field

from generator.emit.link import Unit
from generator.ir import INDEX, Address, Block, Buffer, Call, Loop, Node, Scalar
from generator.ir.operations import evaluate

Counts = tuple[int, ...]  # for each argument; 0 for any that is no count

# Argument i starts as these bytes from i * SHIFT on, repeated. A word argument has the first eight.
NOISE = random.Random(0).randbytes(65521)
SHIFT = 4099
_MOST_BYTES = 1 << 26


class UnfitError(Exception):
    """The kernel cannot run with these counts."""


@dataclass
class Trace:
    trips: Counter[int] = field(default_factory=Counter)  # of each loop in all, by its counter
    calls: Counter[tuple[str, Counts]] = field(default_factory=Counter)
    reach: Counter[int] = field(default_factory=Counter)  # bytes, by buffer


class Tracer:
    """`budget` is the number of loop trips left to follow."""

    def __init__(self) -> None:
        self.budget = 0
        self._known: dict[tuple[str, Counts], Trace] = {}
        self.blocks: dict[tuple[str, int], Block] = {}

    def trace(self, unit: Unit, counts: Counts) -> Trace:
        if (unit.symbol, counts) not in self._known:
            walker = _Walker(self, unit, counts)
            try:
                walker.block(unit.kernel.body, -1)
            except ValueError as error:  # a shift by more than a word
                raise UnfitError(str(error)) from None
            self._known[unit.symbol, counts] = walker.trace
        return self._known[unit.symbol, counts]


def _index_steps(block: Block) -> Block:
    """The statements that addresses depend on, and only the outermost accesses of each kind."""
    kept: list[Node | Loop | Call] = []
    spans: dict[tuple[int, int | None], list[Node]] = {}
    for s in block:
        if not isinstance(s, Node) or (s.type == INDEX and s.op != "store"):
            kept.append(s)
        elif s.address:
            spans.setdefault((s.address.buffer.id, s.address.via), []).append(s)
    for nodes in spans.values():
        addresses = [node.address for node in nodes if node.address]
        start = min(address.offset for address in addresses)
        size = max(address.offset + address.size for address in addresses) - start
        kept.append(Node(0, "touch", INDEX, address=addresses[0]._replace(offset=start, size=size)))
    return tuple(kept)


def _noise(position: int, offset: int) -> int:
    return NOISE[(position * SHIFT + offset) % len(NOISE)]


class _Walker:
    def __init__(self, tracer: Tracer, unit: Unit, counts: Counts) -> None:
        self.tracer, self.unit, self.trace = tracer, unit, Trace()
        params = unit.kernel.params
        self.with_data = bool(unit.leaks)
        if self.with_data and unit.callees:
            raise UnfitError("its addresses depend on data that its callees write")
        self.position = {param.id: i for i, param in enumerate(params)}
        self.values = {
            p.id: n if p.type == INDEX else int.from_bytes(NOISE[:8], "little")
            for p, n in zip(params, counts, strict=True)
            if not isinstance(p, Buffer)
        }
        self.stored: dict[tuple[int, int], int] = {}

    def touch(self, address: Address, size: int) -> int:
        buffer = address.buffer
        start = (address.offset + (0 if address.via is None else self.values[address.via])) % 2**64
        if start + size > (_MOST_BYTES if buffer.size is None else buffer.size):
            raise UnfitError(f"it reaches outside {buffer.name}")
        self.trace.reach[buffer.id] = max(self.trace.reach[buffer.id], start + size)
        return start

    def access(self, node: Node, address: Address) -> None:
        start, buffer = self.touch(address, address.size), address.buffer
        span = range(start, start + address.size)
        if node.op == "store":
            data = self.values[node.args[0]].to_bytes(node.type.size, "little")
            self.stored.update(zip(((buffer.id, at) for at in span), data, strict=False))
        elif node.op != "touch":
            if buffer.table:
                data = buffer.table.data[start : span.stop]
            else:
                position = self.position.get(buffer.id, 0)
                data = bytes(self.stored.get((buffer.id, at), _noise(position, at)) for at in span)
            copies = node.type.size // address.size if node.op == "load_splat" else 1
            self.values[node.id] = int.from_bytes(data * copies, "little")

    def block(self, block: Block, counter: int) -> None:
        blocks, key = self.tracer.blocks, (self.unit.symbol, counter)
        if key not in blocks:
            blocks[key] = block if self.with_data else _index_steps(block)
        for s in blocks[key]:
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
        trips = -(-values[loop.stop] // loop.stride)
        self.tracer.budget -= trips
        if self.tracer.budget < 0:
            raise UnfitError("it runs too long")
        self.trace.trips[loop.counter] += trips
        carries = [carry for carry in loop.carries if self.with_data or carry.type == INDEX]
        values.update({carry.id: values[carry.first] for carry in carries})
        for trip in range(trips):
            values[loop.counter] = trip * loop.stride
            self.block(loop.body, loop.counter)
            values.update({carry.id: values[carry.next] for carry in carries})

    def call(self, call: Call) -> None:
        callee = self.unit.callees[call.callee.name]
        pairs = list(zip(callee.kernel.params, call.args, strict=True))
        counts = tuple(
            self.values[arg] if isinstance(arg, int) and is_count(param) else 0
            for param, arg in pairs
        )
        reach = self.tracer.trace(callee, counts).reach
        self.trace.calls[call.callee.name, counts] += 1
        for param, arg in pairs:
            if isinstance(arg, Address) and reach[param.id]:
                self.touch(arg, reach[param.id])


def is_count(param: Buffer | Scalar) -> bool:
    return isinstance(param, Scalar) and param.type == INDEX
