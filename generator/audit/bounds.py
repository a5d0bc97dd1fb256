"""Bounds every index of a kernel by an interval, to show that its accesses stay in their buffers.

`equivalence` shows that a file makes no access that its IR does not. This looks at the IR's own.
An interval forgets how two indexes are related, and knows nothing of counts, so some accesses stay
open. A proof of the kernel's function settles those too.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..ir import INDEX, Address, Block, Buffer, Call, Kernel, Loop, Node
from ..ir.program import as_signed

_LIMIT = 1 << 62  # within this, no sum wraps around


class _Interval(NamedTuple):
    least: int
    most: int


class Bounds(NamedTuple):
    outside: list[str]  # the buffers that some access of every run lies outside of
    open: int  # how many accesses were shown neither inside nor outside


def _hull(*numbers: int) -> _Interval | None:
    return _Interval(min(numbers), max(numbers)) if max(map(abs, numbers)) < _LIMIT else None


def _is_on_words(node: Node) -> bool:
    return not node.type.is_vector and node.imm[:1] in ((), (64,))


def _operation(node: Node, args: list[_Interval | None]) -> _Interval | None:
    known = [arg for arg in args if arg is not None]
    natural = [arg for arg in known if arg.least >= 0]
    if node.op == "and" and natural:
        return _hull(0, min(arg.most for arg in natural))
    if node.op == "shr":
        ends = natural[0] if natural else (0, 2**64 - 1)
        return _hull(*(end >> node.imm[1] for end in ends))
    if len(known) < len(args):
        return None
    match node.op, known:
        case "resize" | "declassify", [a]:
            return a
        case "shl", [a]:
            return _hull(*(end << node.imm[1] for end in a))
        case "add", [a, b]:
            return _hull(a.least + b.least, a.most + b.most)
        case "sub", [a, b]:
            return _hull(a.least - b.most, a.most - b.least)
        case "mul", [a, b]:
            return _hull(*(x * y for x in a for y in b))
        case "xor" | "or", [a, b] if len(natural) == 2:
            return _hull(0, (1 << max(a.most, b.most).bit_length()) - 1)
        case "shrv", [a, _] if len(natural) == 2:
            return _hull(0, a.most)
    return None


def _loaded(address: Address, index: _Interval | None) -> _Interval | None:
    """An entry of a table is one of those that the index can reach."""
    table, size = address.buffer.table, address.size
    if table is None or index is None or index.least + address.offset < 0:
        return _hull(0, (1 << (8 * size)) - 1)
    start, stop = address.offset + index.least, address.offset + index.most + 1
    columns = [table.data[start + i : stop + i] or b"\0" for i in range(size)]
    return _hull(0, int.from_bytes(bytes(map(max, columns)), "little"))


class _Walker:
    def __init__(self, kernel: Kernel) -> None:
        self.values: dict[int | None, _Interval | None] = {None: _Interval(0, 0)}
        self.doubtful = 0  # how many of the bodies around this place may not run
        for node in kernel.nodes:
            if node.op == "const" and not node.type.is_vector:
                self.values[node.id] = _hull(as_signed(node.imm[0]))

    def accesses(self, block: Block) -> Iterator[tuple[Address, _Interval | None]]:
        """Yields each address, sized, with the interval of its index."""
        for statement in block:
            if isinstance(statement, Loop):
                yield from self.loop(statement)
            elif isinstance(statement, Call):
                for arg, param in zip(statement.args, statement.callee.params, strict=True):
                    if isinstance(arg, Address) and isinstance(param, Buffer):
                        yield arg._replace(size=param.size or 0), self.values.get(arg.index_id)
            elif (address := statement.address) is not None:
                index = self.values.get(address.index_id)
                yield address, index
                if statement.op == "load" and not statement.type.is_vector:
                    self.values[statement.id] = _loaded(address, index)
            elif statement.op != "const" and _is_on_words(statement):
                args = [self.values.get(arg) for arg in statement.args]
                self.values[statement.id] = _operation(statement, args)

    def loop(self, loop: Loop) -> Iterator[tuple[Address, _Interval | None]]:
        """A variable is bounded if each trip adds to it what was bounded before the loop."""
        stop = self.values.get(loop.stop)
        trips = len(range(0, stop.most, loop.stride)) if stop and stop.least >= 0 else None
        trips = 1 if loop.is_branch else trips
        if trips == 0:
            return
        self.values[loop.counter] = _hull(0, (trips - 1) * loop.stride) if trips else None
        nodes = {node.id: node for node in loop.body if isinstance(node, Node)}
        after: dict[int | None, _Interval | None] = {}
        for variable in (one for one in loop.variables if one.type is INDEX):
            first, update, step = self.values.get(variable.first), nodes.get(variable.next), None
            if update and update.op == "add" and update.args[0] == variable.id:
                step = self.values.get(update.args[1])
            if first and step and trips:
                self.values[variable.id], after[variable.id] = (
                    _hull(*first, *(end + n * by for end in first for by in step))
                    for n in (trips - 1, trips)
                )
        may_not_run = bool(loop.predicate) or stop is None or stop.least <= 0
        self.doubtful += may_not_run
        yield from self.accesses(loop.body)
        self.doubtful -= may_not_run
        self.values.update(after)


def check_bounds(kernel: Kernel) -> Bounds:
    walker, outside, undecided = _Walker(kernel), [], 0
    for address, index in walker.accesses(kernel.body):
        size = address.buffer.size
        if index is None or size is None or not address.size:
            undecided += 1
            continue
        first, last = (address.offset + end for end in index)
        if (last < 0 or first + address.size > size) and not walker.doubtful:
            outside.append(address.buffer.name)
        elif first < 0 or last + address.size > size:
            undecided += 1
    return Bounds(outside, undecided)
