"""Constant folding, identities, common subexpressions and dead code.

Constants move to the top, where the allocator sees them as invariants of every loop. A store is
never forwarded to a load: builders go through memory on purpose, to tile for the registers.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count

from ..ir import Address, Block, Call, Kernel, Loop, Node, Statement, Type, walk
from ..ir.operations import CHAINED, COMMUTATIVE, PAIRS, PRODUCTS, evaluate
from ..ir.program import as_signed, unique
from .rebuild import REMEMBERED

_ZERO_IF_FIRST_IS = frozenset({"shl", "shr", "sar", "rotl", "shlv", "shrv", "lookup"})


@lru_cache(maxsize=REMEMBERED)
def simplify(kernel: Kernel) -> Kernel:
    """Values keep their numbers, so a node that does not change is not made again."""
    folder = _Folder(kernel)
    body = folder.block(kernel.body)
    result = None if kernel.result is None else folder.now(kernel.result)
    folded = replace(kernel, body=(*folder.constants.values(), *body), result=result)
    return unique(drop_unused(folded))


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
                    variables = tuple(
                        variable for variable in statement.variables if variable.id in live
                    )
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


class _Folder:
    def __init__(self, kernel: Kernel) -> None:
        self.constants: dict[tuple[Type, int], Node] = {}
        types = kernel.types()
        self._unused = count(1 + max(types, default=0))
        self._row = max((kind.size for kind in set(types.values())), default=1)  # bounds accesses
        self._known: dict[int, int] = {}
        self._replaced: dict[int, int] = {}
        self._seen: dict[object, int] = {}
        # By group, index value and row, so that a store looks only at the loads near it.
        self._loads: dict[str, dict[int | None, dict[int, dict[tuple[Address, str, Type], int]]]]
        self._loads = {}

    def now(self, value: int) -> int:
        return self._replaced.get(value, value)

    def block(self, block: Block) -> list[Statement]:
        kept: list[Statement] = []
        replaced = self._replaced
        for statement in block:
            if isinstance(statement, Node):
                found = self._node(statement)
                if isinstance(found, Node):
                    kept.append(found)
                elif found != statement.id:
                    replaced[statement.id] = found
            elif isinstance(statement, Loop):
                kept += self._branch(statement) if statement.is_branch else [self._loop(statement)]
            else:
                args = (self.now(a) if isinstance(a, int) else self._at(a) for a in statement.args)
                kept.append(statement._replace(args=tuple(args)))
                self._loads = {}
        return kept

    def _branch(self, branch: Loop) -> list[Statement]:
        """Drops the variables that a branch leaves alone, and the branch if its way is known."""
        assert branch.predicate is not None
        tested = self._known.get(self.now(branch.stop))
        changed = tuple(variable for variable in branch.variables if variable.next != variable.id)
        for variable in branch.variables:
            if tested is not None or variable.next == variable.id:
                self._replaced[variable.id] = self.now(variable.first)
        if tested is None:
            return [self._loop(branch._replace(variables=changed))]
        if not branch.predicate.holds(tested):
            return []
        body = self.block(branch.body)
        self._replaced.update({variable.id: self.now(variable.next) for variable in changed})
        return body

    def _loop(self, loop: Loop) -> Loop:
        outer, self._loads = len(self._seen), {}
        body = tuple(self.block(loop.body))
        while len(self._seen) > outer:
            self._seen.popitem()
        self._loads = {}
        variables = (
            c._replace(first=self.now(c.first), next=self.now(c.next)) for c in loop.variables
        )
        return loop._replace(stop=self.now(loop.stop), variables=tuple(variables), body=body)

    def _at(self, address: Address) -> Address:
        if address.index_id not in self._replaced:
            return address
        return Address(
            address.buffer, address.offset, self._replaced[address.index_id], address.size
        )

    def _const(self, number: int, kind: Type, value: int) -> int:
        """Returns the constant's value, which takes this number if it is new."""
        key = kind, value & kind.ones
        if key not in self.constants:
            self.constants[key] = Node(number, "const", kind, imm=(key[1],))
            self._known[number] = key[1]
        return self.constants[key].id

    def _node(self, node: Node) -> Node | int:
        """Returns the node to keep, or a value that stands for it."""
        number, op, kind, given, imm, address, step = node
        if op == "const":
            return self._const(number, kind, imm[0])
        args = given
        if not self._replaced.keys().isdisjoint(given):
            args = tuple(map(self._replaced.get, given, given))
        if address is not None:
            return self._access(node, args, self._at(address))
        if op not in CHAINED:
            first, last = args[0], args[-1]
            if first == last or first in self._known or last in self._known or op == "shuffle":
                known = list(map(self._known.get, args))
                if None not in known:
                    return self._const(number, kind, evaluate(node, [k or 0 for k in known]))
                if op in COMMUTATIVE and known[0] is not None:
                    args, known = args[::-1], known[::-1]
                simpler = self._identity(node, args, known)
                if simpler is not None:
                    return simpler
            key = op, kind, imm, args[::-1] if args[0] > args[-1] and op in COMMUTATIVE else args
            earlier = self._seen.setdefault(key, number)
            if earlier != number:
                return earlier
        return node if args is given else Node(number, op, kind, args, imm, None, step)

    def _identity(
        self, node: Node, args: tuple[int, ...], known: list[int | None]
    ) -> Node | int | None:
        number, op, kind, _, imm, _, step = node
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
                mask = self._const(next(self._unused), kind, ~known[0])
                return self._node(Node(number, "and", kind, (last, mask), step=step))
            case "andnot" if known[1] == 0:
                return last
            case "shuffle" if imm == tuple(range(kind.size)):
                return first
            case "shuffle" if max(imm) < 0:
                return self._const(number, kind, 0)
            case _ if op in _ZERO_IF_FIRST_IS and known[0] == 0:
                return first
        return None

    def _access(self, node: Node, args: tuple[int, ...], address: Address) -> Node | int:
        buffer, offset, index_id, size = address
        if index_id in self._known:
            offset, index_id = as_signed(offset + self._known[index_id]), None
            address = Address(buffer, offset, index_id, size)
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
        if args is node.args and address is node.address:
            return node
        return Node(node.id, node.op, node.type, args, (), address, node.step)
