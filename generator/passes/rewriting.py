"""The base of passes that change a few nodes and keep every value's number."""

from collections import Counter
from dataclasses import replace
from itertools import count

from ..ir import INDEX, Address, Block, Call, Kernel, Loop, Node, Statement


def use_counts(kernel: Kernel) -> Counter[int]:
    uses = Counter([value for statement in kernel.statements for value in statement.reads])
    uses.update(c.next for s in kernel.statements if isinstance(s, Loop) for c in s.variables)
    uses.update([] if kernel.result is None else [kernel.result])
    return uses


class Rewriter:
    """A rewriter overrides `node` or `loop`. What they leave unused is for `simplify` to drop."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.types = kernel, kernel.types()
        self.constants = kernel.constants()
        self.replaced: dict[int, int] = {}  # values, by earlier ones that are equal to them
        self.changed = False
        self._unused = count(1 + max(self.types, default=0))

    def run(self) -> Kernel:
        """Returns the very same kernel if nothing changed."""
        kernel = self.kernel
        body = self.block(kernel.body)
        result = None if kernel.result is None else self.now(kernel.result)
        return replace(kernel, body=body, result=result) if self.changed else kernel

    def now(self, value: int) -> int:
        return self.replaced.get(value, value)

    def new(self, node: Node) -> Node:
        """Returns the node under a number of its own."""
        node = node._replace(id=next(self._unused))
        self.types[node.id], self.changed = node.type, True
        return node

    def index(self, value: int) -> Node:
        """Returns a new index constant."""
        node = self.new(Node(0, "const", INDEX, imm=(value & INDEX.ones,)))
        self.constants[node.id] = node.imm[0]
        return node

    def node(self, node: Node) -> list[Node]:
        return [node]

    def loop(self, loop: Loop) -> list[Statement]:
        return [self.rewritten(loop)]

    def rewritten(self, loop: Loop) -> Loop:
        firsts = [variable._replace(first=self.now(variable.first)) for variable in loop.variables]
        body = self.block(loop.body)
        variables = tuple(variable._replace(next=self.now(variable.next)) for variable in firsts)
        return loop._replace(stop=self.now(loop.stop), variables=variables, body=body)

    def block(self, block: Block) -> Block:
        kept: list[Statement] = []
        for s in block:
            if isinstance(s, Loop):
                kept += self.loop(s)
            elif isinstance(s, Call):
                args = (self.now(a) if isinstance(a, int) else self._at(a) for a in s.args)
                kept.append(s._replace(args=tuple(args)))
            elif not self.replaced or self.replaced.keys().isdisjoint(s.reads):
                kept += self.node(s)
            else:
                address = s.address and self._at(s.address)
                kept += self.node(s._replace(args=tuple(map(self.now, s.args)), address=address))
        return tuple(kept)

    def _at(self, address: Address) -> Address:
        return (
            address
            if address.index_id is None
            else address._replace(index_id=self.now(address.index_id))
        )
