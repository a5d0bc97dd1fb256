"""The base of passes that change a few nodes and keep every value's number."""

from collections import Counter
from dataclasses import replace
from itertools import count

from ..ir import INDEX, Address, Block, Call, Kernel, Loop, Node, Statement


def use_counts(kernel: Kernel) -> Counter[int]:
    uses = Counter([value for statement in kernel.statements for value in statement.reads])
    uses.update(variable.next for loop in kernel.loops for variable in loop.variables)
    uses.update([] if kernel.result is None else [kernel.result])
    return uses


class Rewriter:
    """A rewriter overrides `node`, `loop` or `call`. `drop_unused` drops what they leave over."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.types = kernel, kernel.types()
        self.constants = kernel.constants()
        self.replaced: dict[int, int] = {}  # values, by earlier ones that are equal to them
        self.unused = count(1 + max(self.types, default=0))

    def run(self) -> Kernel:
        """Returns the very same kernel if nothing changed."""
        kernel = self.kernel
        body = self.block(kernel.body)
        result = None if kernel.result is None else self.now(kernel.result)
        return kernel if body == kernel.body else replace(kernel, body=body, result=result)

    def now(self, value: int) -> int:
        return self.replaced.get(value, value)

    def new(self, node: Node) -> Node:
        """Returns the node under a number of its own."""
        node = node._replace(id=next(self.unused))
        self.types[node.id] = node.type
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

    def call(self, call: Call) -> Call:
        args = (self.now(arg) if isinstance(arg, int) else self._at(arg) for arg in call.args)
        return call._replace(args=tuple(args))

    def rewritten(self, loop: Loop) -> Loop:
        body = self.block(loop.body)
        variables = tuple(
            variable._replace(first=self.now(variable.first), next=self.now(variable.next))
            for variable in loop.variables
        )
        return loop._replace(stop=self.now(loop.stop), variables=variables, body=body)

    def block(self, block: Block) -> Block:
        kept: list[Statement] = []
        replaced = self.replaced
        for statement in block:
            if isinstance(statement, Node):
                number, op, kind, args, imm, address, step = statement
                if not replaced.keys().isdisjoint(statement.reads if address else args):
                    args = tuple(map(replaced.get, args, args))
                    address = address and self._at(address)
                    statement = Node(number, op, kind, args, imm, address, step)
                kept += self.node(statement)
            elif isinstance(statement, Loop):
                kept += self.loop(statement)
            else:
                kept.append(self.call(statement))
        return tuple(kept)

    def _at(self, address: Address) -> Address:
        buffer, offset, index_id, size = address
        return address if index_id is None else Address(buffer, offset, self.now(index_id), size)
