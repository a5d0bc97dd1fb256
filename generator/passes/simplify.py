"""Constant folding, identities, common subexpressions and dead code.

Constants move to the top, where the allocator sees them as invariants of every loop. A store is
never forwarded to a load: builders go through memory on purpose, to tile for the registers.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from ..ir import Address, Block, Call, Kernel, Loop, Node, Statement, Type, walk
from ..ir.operations import CHAINED, COMMUTATIVE, PAIRS, PRODUCTS, evaluate
from ..ir.program import as_signed, unique
from .rebuild import REMEMBERED
from .rewriting import Rewriter

_ZERO_IF_FIRST_IS = frozenset({"shl", "shr", "sar", "rotl", "shlv", "shrv", "lookup", "affine"})


@lru_cache(maxsize=REMEMBERED)
def simplify(kernel: Kernel) -> Kernel:
    """Values keep their numbers, so a node that does not change is not made again."""
    folder = _Folder(kernel)
    folded = folder.run()
    return unique(drop_unused(replace(folded, body=(*folder.hoisted.values(), *folded.body))))


def _needed(kernel: Kernel) -> set[int]:
    """Returns the values and loop counters that a store, a call or the result depends on."""
    needs: dict[int, tuple[int, ...]] = {}
    pending = [] if kernel.result is None else [kernel.result]

    def visit(block: Block, counters: tuple[int, ...]) -> None:
        for i, statement in enumerate(block):
            if isinstance(statement, Loop):
                counter = statement.counter
                tested = (statement.tested,) if statement.predicate else ()
                needs[counter] = (statement.stop, *tested)
                needs.update((c.id, (c.first, c.next, counter)) for c in statement.variables)
                visit(statement.body, (*counters, counter))
            elif isinstance(statement, Call) or statement.op == "store":
                pending.extend((*statement.reads, *counters))
            elif statement.op == "mark":
                pending.append(statement.id)
                needs[statement.id] = statement.args
            elif statement.op in PAIRS:  # the next node is the instruction that makes it
                needs[statement.id] = tuple(
                    s.id for s in block[i + 1 : i + 2] if isinstance(s, Node)
                )
            else:
                needs[statement.id] = statement.reads if statement.address else statement.args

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
                    variables = tuple(one for one in statement.variables if one.id in live)
                    yield statement._replace(variables=variables, body=tuple(sweep(statement.body)))
            elif isinstance(statement, Call):
                yield statement if statement.result in live else statement._replace(result=None)
            elif statement.op == "store" or statement.id in live:
                yield statement

    body = tuple(sweep(kernel.body))
    used: set[int] = set()
    for statement in walk(body):
        if isinstance(statement, Call):
            used.update(arg.buffer.id for arg in statement.args if isinstance(arg, Address))
        elif isinstance(statement, Node) and statement.address:
            used.add(statement.address.buffer.id)
    return replace(kernel, body=body, locals=tuple(b for b in kernel.locals if b.id in used))


class _Folder(Rewriter):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel)
        self.hoisted: dict[tuple[Type, int], Node] = {}  # each constant, once
        self._row = max((t.size for t in set(self.types.values())), default=1)  # bounds accesses
        self._seen: dict[object, int] = {}
        # By group, index value and row, so that a store looks only at the loads near it.
        self._loads: dict[str, dict[int | None, dict[int, dict[tuple[Address, str, Type], int]]]]
        self._loads = {}

    def node(self, node: Node) -> list[Node]:
        found = self._folded(node)
        if isinstance(found, Node):
            return [found]
        if found != node.id:
            self.replaced[node.id] = found
        return []

    def call(self, call: Call) -> Call:
        self._loads = {}
        return super().call(call)

    def loop(self, loop: Loop) -> list[Statement]:
        """Drops the variables that a branch leaves alone, and the branch if its way is known."""
        if not (loop.is_branch and loop.predicate):
            return [self.rewritten(loop)]
        tested = self.constants.get(self.now(loop.stop))
        changed = tuple(variable for variable in loop.variables if variable.next != variable.id)
        for variable in loop.variables:
            if tested is not None or variable.next == variable.id:
                self.replaced[variable.id] = self.now(variable.first)
        if tested is None:
            return [self.rewritten(loop._replace(variables=changed))]
        if not loop.predicate.holds(tested):
            return []
        body = self.block(loop.body)
        self.replaced.update({variable.id: self.now(variable.next) for variable in changed})
        return list(body)

    def rewritten(self, loop: Loop) -> Loop:
        outer, self._loads = len(self._seen), {}
        loop = super().rewritten(loop)
        while len(self._seen) > outer:
            self._seen.popitem()
        self._loads = {}
        return loop

    def _const(self, number: int, kind: Type, value: int) -> int:
        """Returns the constant's value, which takes this number if it is new."""
        key = kind, value & kind.ones
        if key not in self.hoisted:
            self.hoisted[key] = Node(number, "const", kind, imm=(key[1],))
            self.constants[number] = key[1]
        return self.hoisted[key].id

    def _folded(self, node: Node) -> Node | int:
        """Returns the node to keep, or a value that stands for it."""
        number, op, kind, args, imm, address, _ = node
        if op == "const":
            return self._const(number, kind, imm[0])
        if address is not None:
            return self._access(node, address)
        if op in CHAINED or op == "mark":
            return node
        first, last = args[0], args[-1]
        if first == last or first in self.constants or last in self.constants or op == "shuffle":
            known = list(map(self.constants.get, args))
            if None not in known:
                return self._const(number, kind, evaluate(node, [k or 0 for k in known]))
            if op in COMMUTATIVE and known[0] is not None:
                node, known = node._replace(args=args[::-1]), known[::-1]
            simpler = self._identity(node, known)
            if simpler is not None:
                return simpler
        key = op, kind, imm, args[::-1] if first > last and op in COMMUTATIVE else args
        earlier = self._seen.setdefault(key, number)
        return node if earlier == number else earlier

    def _identity(self, node: Node, known: list[int | None]) -> Node | int | None:
        number, op, kind, args, imm, _, step = node
        first, last = args[0], args[-1]
        same = len(args) == 2 and first == last
        match op:
            case "xor" | "or" | "add" | "sub" if known[1] == 0:
                return first
            case "and" | "or" if same:
                return first
            case "xor" | "sub" | "andnot" if same:
                return self._const(number, kind, 0)
            case "and" if known[1] == kind.ones:
                return first
            case _ if 0 in known and (op in PRODUCTS or op in ("and", "clmul", "madd")):
                return self._const(number, kind, 0)
            case "andnot" if known[0] is not None:
                mask = self._const(next(self.unused), kind, ~known[0])
                return self._folded(Node(number, "and", kind, (last, mask), step=step))
            case "andnot" if known[1] == 0:
                return last
            case "shuffle" if imm == tuple(range(kind.size)):
                return first
            case "shuffle" if max(imm) < 0:
                return self._const(number, kind, 0)
            case _ if op in _ZERO_IF_FIRST_IS and known[0] == 0:
                return first
        return None

    def _access(self, node: Node, address: Address) -> Node | int:
        buffer, offset, index_id, size = address
        if index_id in self.constants:
            offset, index_id = as_signed(offset + self.constants[index_id]), None
            address = Address(buffer, offset, index_id, size)
            node = node._replace(address=address)
        if node.op != "store":
            rows = self._loads.setdefault(buffer.group, {}).setdefault(index_id, {})
            loads = rows.setdefault(offset // self._row, {})
            earlier = loads.setdefault((address, node.op, node.type), node.id)
            if earlier != node.id:
                return earlier
        elif rows := self._loads.pop(buffer.group, {}).get(index_id, {}):
            self._loads[buffer.group] = {index_id: rows}
            for row in range(offset // self._row - 1, offset // self._row + 2):
                for stale in [key for key in rows.get(row, ()) if key[0].may_overlap(address)]:
                    del rows[row][stale]
        return node
