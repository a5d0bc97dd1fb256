"""Any program that is linear over GF(2) becomes its transpose.

The program maps the contents of its buffers to new contents. The transpose runs backwards: a
fork becomes a sum, a store becomes "read, then clear", and a load becomes "add to memory". Loops
stay loops and count down; callees are transposed in turn. So the result adds to what the source
read, and clears what the source wrote. Tables, counts and the buffers named as `fixed` are
coefficients, and keep their meaning.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..ir import (
    INDEX,
    Address,
    Block,
    Buffer,
    Builder,
    Call,
    Carried,
    Contract,
    Index,
    Kernel,
    Loop,
    Node,
    Pointer,
    Type,
    Value,
    word_type,
)
from .simplify import simplify


class NotLinearError(ValueError):
    """The kernel has an operation or a shape that has no transpose here."""


def transpose(
    kernel: Kernel, fixed: Collection[str] = (), name: str = "", computes: str | Contract = ""
) -> Kernel:
    """`fixed` holds in callees too. One call must fill a fixed scratch buffer before its uses."""
    return _transpose(kernel, frozenset(fixed), name, computes)


@lru_cache(maxsize=64)
def _transpose(
    kernel: Kernel, fixed: frozenset[str], name: str, computes: str | Contract
) -> Kernel:
    k = Builder(
        name or f"{kernel.name}_transposed",
        computes or f"the transpose of: {kernel.computes}",
    )
    k.notes = [note for note in kernel.notes if note[0] == "Layout"]
    k.notes.append(("Method", f"The transposition pass, applied to the program {kernel.name}."))
    _Transposer(simplify(kernel), fixed, k).run()
    return simplify(k.finish())


@dataclass
class _PendingStore:
    """A block has yet to write this to an address: `value`, or the old contents plus `value`."""

    kind: Type
    value: Value | None
    replaces: bool


class _Transposer:
    def __init__(self, source: Kernel, fixed: frozenset[str], k: Builder) -> None:
        self.source, self.fixed, self.k = source, fixed, k
        self.nodes = {node.id: node for node in source.nodes}
        self.constants = source.constants()
        self.coefficients: dict[int, Value] = {}
        self.pointers: dict[int, Pointer] = {}
        self.linear: set[int] = set()  # buffers and values
        for item in (*source.params, *source.locals):
            if isinstance(item, Buffer):
                self.pointers[item.id] = self._declare(item, item.name in fixed)
            elif item.type is INDEX:
                self.coefficients[item.id] = k.count(item.name).value()
            else:
                self.coefficients[item.id] = k.word(item.name)
        if any(isinstance(s, Call) and s.result is not None for s in source.statements):
            raise NotLinearError(f"{source.name} uses the result of a call")
        for node in source.nodes:
            in_memory = node.address and node.address.buffer.id in self.linear
            if in_memory or self.linear.intersection(node.args):
                self.linear.add(node.id)
        self.sums: dict[int, Value] = {}
        self.shuffled: dict[int, list[tuple[Value, list[int]]]] = {}
        self.cells: dict[Address, _PendingStore] = {}

    def _declare(self, buffer: Buffer, fixed: bool) -> Pointer:
        k = self.k
        if buffer.table:
            return k.table(buffer.table)
        if buffer.group != buffer.name:
            raise NotLinearError(f"{self.source.name}: {buffer.name} may alias another buffer")
        if not fixed:
            self.linear.add(buffer.id)
        if buffer.role == "scratch":
            return k.scratch(buffer.name, buffer.size or 0)
        return (k.input if fixed and buffer.role == "in" else k.inout)(buffer.name, buffer.size)

    def run(self) -> None:
        if self.source.result is not None:
            raise NotLinearError(f"{self.source.name} returns a value")
        word = word_type(max((node.type.bits for node in self.nodes.values()), default=64))
        for buffer in self.source.locals:
            if buffer.id in self.linear:
                with self.k.step(f"{buffer.name} starts at zero"):
                    self.k.clear(self.pointers[buffer.id], buffer.size or 0, word)
        self.block(self.source.body)

    def coefficient(self, value: int) -> Value:
        """Returns a value that no linear buffer affects, and computes it when first needed."""
        pending = [value]
        while pending:
            if pending[-1] in self.coefficients:
                pending.pop()
                continue
            node = self.nodes[pending[-1]]
            if missing := [v for v in node.reads if v not in self.coefficients]:
                pending += missing
                continue
            args = [self.coefficients[arg] for arg in node.args]
            address = node.address and self.pointer(node.address).address(node.address.size)
            self.coefficients[node.id] = self.k.emit(node.op, node.type, args, node.imm, address)
        return self.coefficients[value]

    def pointer(self, address: Address) -> Pointer:
        pointer = self.pointers[address.buffer.id] + address.offset
        if address.index_id is not None:
            pointer += Index.of(self.coefficient(address.index_id))
        return pointer

    def is_linear(self, call: Call) -> bool:
        return any((a if isinstance(a, int) else a.buffer.id) in self.linear for a in call.args)

    def block(self, block: Block) -> None:
        for statement in block:
            if isinstance(statement, Call) and not self.is_linear(statement):
                self.call(statement.callee, statement)
        for statement in reversed(block):
            self.k.current_step = statement.step and f"{statement.step}, transposed"
            if isinstance(statement, Loop):
                self.loop(statement)
            elif isinstance(statement, Call):
                self.linear_call(statement)
            elif statement.id in self.linear:
                self.node(statement)
            elif statement.op == "store":
                raise NotLinearError(f"{self.source.name} stores to a fixed buffer")
        self.flush(list(self.cells))

    def loop(self, loop: Loop) -> None:
        if loop.variables:
            raise NotLinearError(f"{self.source.name} carries values round a loop")
        self.flush(list(self.cells))
        known = self.constants.get(loop.stop)
        if known is not None:
            last = self.k.index((known - 1) // loop.stride * loop.stride)
            trips = self.k.loop(known, stride=loop.stride)
        elif loop.stride == 1:
            stop = self.coefficient(loop.stop)
            last = Index.of(stop) - 1
            trips = self.k.nested(loop._replace(stop=stop.id), Carried([]))
        else:
            raise NotLinearError(f"{self.source.name} has an open loop with a stride")
        outer = dict(self.coefficients), self.sums, self.shuffled
        self.sums, self.shuffled = {}, {}
        for counter in trips:
            if not loop.is_branch:
                self.coefficients[loop.counter] = (last - counter).value()
            self.block(loop.body)
        if self.sums or self.shuffled:
            raise NotLinearError(f"{self.source.name} takes a linear value into a loop")
        self.coefficients, self.sums, self.shuffled = outer

    def linear_call(self, call: Call) -> None:
        if not self.is_linear(call):
            return
        self.flush(list(self.cells))
        fixed = [
            param.name
            for param, arg in zip(call.callee.params, call.args, strict=True)
            if isinstance(arg, Address) and arg.buffer.id not in self.linear
        ]
        self.call(transpose(call.callee, self.fixed.union(fixed)), call)

    def call(self, callee: Kernel, call: Call) -> None:
        if self.linear.intersection(arg for arg in call.args if isinstance(arg, int)):
            raise NotLinearError(f"{self.source.name} passes a linear value in a register")
        args = (self.coefficient(a) if isinstance(a, int) else self.pointer(a) for a in call.args)
        self.k.call(callee, *args)

    def flush(self, addresses: Sequence[Address]) -> None:
        for address in addresses:
            cell, pointer = self.cells.pop(address), self.pointer(address)
            pointer.store(self.contents(address, cell), address.size)

    def contents(self, address: Address, cell: _PendingStore) -> Value:
        old = [] if cell.replaces else [self.pointer(address).load(cell.kind, address.size)]
        return self.k.xor_all(old + ([] if cell.value is None else [cell.value]), cell.kind)

    def access(self, node: Node, address: Address) -> None:
        clashing = [
            other
            for other, cell in self.cells.items()
            if other.may_overlap(address) and (other, cell.kind) != (address, node.type)
        ]
        self.flush(clashing)
        cell = self.cells.setdefault(address, _PendingStore(node.type, None, replaces=False))
        if node.op == "store":
            if node.args[0] in self.linear:
                self.add(node.args[0], self.contents(address, cell))
            elif self.constants.get(node.args[0]) != 0:
                raise NotLinearError(f"{self.source.name} stores a constant")
            cell.value, cell.replaces = None, True
        elif node.op == "load":
            total = self.total(node)
            cell.value = total if cell.value is None else cell.value ^ total
            self.flush([address])
        else:
            raise NotLinearError(f"{self.source.name} has a linear {node.op}")

    def add(self, value: int, term: Value) -> None:
        self.sums[value] = self.sums[value] ^ term if value in self.sums else term

    def total(self, node: Node) -> Value:
        """Sums over a value's users. Two shuffles that fill different bytes become one."""
        pending = self.shuffled.pop(node.id, [])
        while pending:
            term, picks = pending.pop()
            for i, (other, others) in enumerate(pending):
                if all(min(pair) < 0 for pair in zip(picks, others, strict=True)):
                    merged = [
                        p if q < 0 else len(picks) + q for p, q in zip(picks, others, strict=True)
                    ]
                    self.add(node.id, term.shuffle(merged, 8, other))
                    del pending[i]
                    break
            else:
                self.add(node.id, term.shuffle(picks, 8))
        return self.sums.pop(node.id) if node.id in self.sums else self.k.const(node.type, 0)

    def node(self, node: Node) -> None:
        if node.address is not None:
            self.access(node, node.address)
            return
        total = self.total(node)
        linear = [arg for arg in node.args if arg in self.linear]
        others = [arg for arg in node.args if arg not in self.linear]
        if node.op == "xor" and not others:
            self.add(linear[0], total)
            self.add(linear[1], total)
        elif node.op == "and" and others:
            self.add(linear[0], total & self.coefficient(others[0]))
        elif node.op in ("shl", "shr"):
            opposite = "shr" if node.op == "shl" else "shl"
            self.add(linear[0], self.k.emit(opposite, node.type, [total], node.imm))
        elif node.op == "resize":
            self.add(linear[0], total.resize(self.nodes[linear[0]].type))
        elif node.op == "high":
            self.add(linear[0], self.k.const(node.type, 0).join(total))
        elif node.op == "join" and not others:
            self.add(linear[0], total.resize(node.type.half))
            self.add(linear[1], total.high())
        elif node.op == "shuffle" and all(self.constants.get(other) == 0 for other in others):
            self.shuffle(node, total)
        else:
            raise NotLinearError(f"{self.source.name}: this {node.op} is not linear")

    def shuffle(self, node: Node, total: Value) -> None:
        """A byte that was copied to several places becomes their sum: one shuffle for each copy."""
        size = node.type.size
        for side, arg in enumerate(node.args):
            layers: list[list[int]] = []
            for place, pick in enumerate(node.imm):
                if pick >= 0 and pick // size == side and arg in self.linear:
                    layer = next((layer for layer in layers if layer[pick % size] < 0), None)
                    if layer is None:
                        layers.append(layer := [-1] * size)
                    layer[pick % size] = place
            for layer in layers:
                self.shuffled.setdefault(arg, []).append((total, layer))
