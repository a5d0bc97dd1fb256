"""Constant folding, identities, common subexpressions and dead code.

Constants move to the top, where the allocator sees them as invariants of every loop. A store is
never forwarded to a load: builders go through memory on purpose, to tile for the registers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..ir import (
    Address,
    Block,
    Call,
    Carried,
    Index,
    Kernel,
    Loop,
    Node,
    Pointer,
    Statement,
    Type,
    Value,
    walk,
)
from ..ir.operations import CHAINED, COMMUTATIVE, PAIRS, PRODUCTS, evaluate
from .rebuild import Rebuilder

_ZERO_IF_FIRST_IS = frozenset({"shl", "shr", "sar", "rotl", "shlv", "shrv", "lookup"})


def simplify(kernel: Kernel) -> Kernel:
    folder = _Folder(kernel)
    folded = folder.run()
    return drop_unused(replace(folded, body=(*folder.constant_nodes, *folded.body)))


def _needed(kernel: Kernel) -> set[int]:
    """The values that a store, a call or the result depends on, loop counters included."""
    needs: dict[int, tuple[int, ...]] = {}
    pending = [] if kernel.result is None else [kernel.result]

    def visit(block: Block, counters: tuple[int, ...]) -> None:
        for i, statement in enumerate(block):
            if isinstance(statement, Loop):
                counter = statement.counter
                needs[counter] = (statement.stop,)
                needs.update((c.id, (c.first, c.next, counter)) for c in statement.carries)
                visit(statement.body, (*counters, counter))
            elif isinstance(statement, Call) or statement.op == "store":
                pending.extend((*statement.reads, *counters))
            elif statement.op in PAIRS:  # the next node is the instruction that makes it
                needs[statement.id] = tuple(
                    s.id for s in block[i + 1 : i + 2] if isinstance(s, Node)
                )
            else:
                needs[statement.id] = statement.reads

    visit(kernel.body, ())
    live: set[int] = set()
    while pending:
        value = pending.pop()
        if value not in live:
            live.add(value)
            pending += needs.get(value, ())
    return live


def drop_unused(kernel: Kernel) -> Kernel:
    """Removes the nodes, loops and local buffers that nothing needs. The rest keep their order."""
    live = _needed(kernel)

    def sweep(block: Block) -> Iterator[Statement]:
        for statement in block:
            if isinstance(statement, Loop):
                if statement.counter in live:
                    carries = tuple(carry for carry in statement.carries if carry.id in live)
                    yield statement._replace(carries=carries, body=tuple(sweep(statement.body)))
            elif isinstance(statement, Call) or statement.op == "store" or statement.id in live:
                yield statement

    body = tuple(sweep(kernel.body))
    used: set[int] = set()
    for statement in walk(body):
        if isinstance(statement, Call):
            used.update(arg.buffer.id for arg in statement.args if isinstance(arg, Address))
        elif isinstance(statement, Node) and statement.address:
            used.add(statement.address.buffer.id)
    return replace(kernel, body=body, locals=tuple(b for b in kernel.locals if b.id in used))


class _Folder(Rebuilder):
    def __init__(self, source: Kernel) -> None:
        super().__init__(source)
        self.constant_nodes: list[Node] = []
        self._constants: dict[tuple[Type, int], Value] = {}
        self._known: dict[int, int] = {}
        self._seen: dict[object, Value] = {}
        self._loads: dict[str, dict[tuple[Address, str, Type], Value]] = {}

    def const(self, kind: Type, value: int) -> Value:
        key = kind, value & kind.ones
        if key not in self._constants:
            node = Node(self._fresh(), "const", kind, imm=(key[1],))
            self.constant_nodes.append(node)
            self._constants[key] = Value(self, node.id, kind)
            self._known[node.id] = key[1]
        return self._constants[key]

    def emit(
        self,
        op: str,
        kind: Type,
        args: Sequence[Value] = (),
        imm: tuple[int, ...] = (),
        address: Address | None = None,
    ) -> Value:
        if op == "const":
            return self.const(kind, imm[0])
        if address is not None:
            return self._access(op, kind, args, address)
        if op in CHAINED:
            return super().emit(op, kind, args, imm)
        known = [self._known.get(arg.id) for arg in args]
        if None not in known:
            return self.const(kind, evaluate(Node(0, op, kind, imm=imm), [k or 0 for k in known]))
        if op in COMMUTATIVE and known[0] is not None:
            args, known = args[::-1], known[::-1]
        simpler = self._identity(op, kind, args, imm, known)
        if simpler is not None:
            return simpler
        ids = [arg.id for arg in args]
        key = op, kind, imm, tuple(sorted(ids) if op in COMMUTATIVE else ids)
        if key not in self._seen:
            self._seen[key] = super().emit(op, kind, args, imm)
        return self._seen[key]

    def _identity(
        self,
        op: str,
        kind: Type,
        args: Sequence[Value],
        imm: tuple[int, ...],
        known: list[int | None],
    ) -> Value | None:
        first, last = args[0], args[-1]
        same = len(args) == 2 and first.id == last.id
        match op:
            case "xor" | "or" | "add" | "sub" if known[1] == 0:
                return first
            case "and" | "or" if same:
                return first
            case "xor" | "sub" | "andnot" if same:
                return self.const(kind, 0)
            case "and" if known[1] == kind.ones:
                return first
            case _ if 0 in known and (op in PRODUCTS or op in ("and", "clmul", "madd")):
                return self.const(kind, 0)
            case "andnot" if known[0] is not None:
                return last & ~known[0]
            case "andnot" if known[1] == 0:
                return last
            case "shuffle" if imm == tuple(range(kind.size)):
                return first
            case "shuffle" if max(imm) < 0:
                return self.const(kind, 0)
            case _ if op in _ZERO_IF_FIRST_IS and known[0] == 0:
                return first
        return None

    def _access(self, op: str, kind: Type, args: Sequence[Value], address: Address) -> Value:
        if address.via in self._known:
            offset = (address.offset + self._known[address.via] + 2**63) % 2**64 - 2**63
            address = address._replace(offset=offset, via=None)
        loads = self._loads.setdefault(address.buffer.group, {})
        if op == "store":
            for stale in [key for key in loads if key[0].may_overlap(address)]:
                del loads[stale]
            return super().emit(op, kind, args, address=address)
        if (address, op, kind) not in loads:
            loads[address, op, kind] = super().emit(op, kind, address=address)
        return loads[address, op, kind]

    def loop(
        self, stop: Index | int, carried: Carried | None = None, stride: int = 1
    ) -> Iterator[Index]:
        outer, self._loads = self._seen, {}
        for counter in super().loop(stop, carried, stride):
            self._seen = dict(outer)
            yield counter
        self._seen, self._loads = outer, {}

    def call(self, callee: Kernel, *args: Pointer | Index | Value | int) -> None:
        super().call(callee, *args)
        self._loads = {}
