"""Regroups sums, to save an operation or to shorten a chain.

Each XOR is known by the set of terms in it, so one that equals an earlier value is dropped, and
(a ^ b) ^ c becomes one operation if a ^ c is at hand. In (a + b) + c, if `a` arrives last, it is
added last. That can cost a register, so a block with many values alive keeps its chains.
"""

from ...ir import INDEX, Block, Kernel, Node
from ...targets import Target
from ..lower.carries import has_chains
from ..rewriting import Rewriter, use_counts

_ASSOCIATIVE = ("xor", "or", "add")
_REACH = 48  # nodes: a value that is older than this has probably left its register
_SPARE = 5  # registers: a block that leaves fewer free is crowded


def regroup_sums(kernel: Kernel, target: Target) -> Kernel:
    return kernel if has_chains(kernel) else _Regrouper(kernel, target).run()


def _most_alive(block: Block) -> int:
    alive: set[int] = set()
    most = 0
    for node in reversed(block):
        if isinstance(node, Node) and node.type != INDEX:
            alive.discard(node.id)
            alive.update(node.args)
            most = max(most, len(alive))
    return most


class _Regrouper(Rewriter):
    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel)
        self.target = target
        self.uses = use_counts(kernel)
        self.terms: dict[int, int] = {}  # of each XOR and its operands, one bit a term
        self.count = 0  # of the terms so far
        self.position = 0
        self.sums: dict[int, Node] = {}
        self.by_terms: dict[int, tuple[int, int]] = {}  # a value, and when it was last used
        self.arrival: dict[int, int] = {}
        self.crowded = False

    def block(self, block: Block) -> Block:
        room = self.target.registers(self.target.widest) - _SPARE
        crowded, self.crowded = self.crowded, _most_alive(block) > room
        self.forget()
        block = super().block(block)
        self.forget()
        self.crowded = crowded
        return block

    def forget(self) -> None:
        self.terms, self.sums, self.by_terms, self.arrival, self.count = {}, {}, {}, {}, 0

    def terms_of(self, value: int) -> int:
        if value not in self.terms:
            self.terms[value], self.count = 1 << self.count, self.count + 1
        return self.terms[value]

    def at_hand(self, terms: int) -> int | None:
        value, used = self.by_terms.get(terms, (None, 0))
        return value if self.position - used < _REACH else None

    def lone_sums(self, node: Node) -> list[tuple[int, int, int]]:
        """Lists each way to read the node as (a + b) + c, where nothing else needs a + b."""
        ways = []
        for inner, c in (node.args, node.args[::-1]):
            sum_ = self.sums.get(inner)
            if sum_ and self.uses[inner] == 1 and (sum_.op, sum_.imm) == (node.op, node.imm):
                a, b = sum_.args
                ways += [(a, b, c), (b, a, c)]
        return ways

    def node(self, node: Node) -> list[Node]:
        self.position += 1
        if node.op not in _ASSOCIATIVE or node.type == INDEX:
            self.time(node)
            return [node]
        nodes, ways = [node], self.lone_sums(node)
        if node.op == "xor":
            equal = self.at_hand(self.terms_of(node.args[0]) ^ self.terms_of(node.args[1]))
            if equal is not None:
                self.replaced[node.id] = equal
                self.uses[equal] += self.uses[node.id]
                return []
            for a, b, c in ways:
                known = self.at_hand(self.terms[a] ^ self.terms[c])
                if known is not None and known not in node.args and self.uses[known]:
                    self.uses[known] += 1
                    nodes, ways = [self.regrouped(node, b, known)], []
                    break
        # Ternary logic halves a chain as it stands, and would miss the terms of a regrouped one.
        if not (self.crowded or (node.op != "add" and self.target.has("ternary", node.type, 1))):
            arrival = self.arrival.get
            for a, b, c in ways:
                if arrival(a, 0) > max(arrival(b, 0), arrival(c, 0)):
                    early = self.new(node._replace(args=(b, c)))
                    self.uses[early.id] = 1
                    nodes = [early, self.regrouped(node, a, early.id, c)]
                    break
        for made in nodes:
            self.record(made)
        return nodes

    def regrouped(self, node: Node, a: int, b: int, kept: int | None = None) -> Node:
        for arg in node.args:
            if arg != kept and arg in self.sums and self.uses[arg] == 1:
                self.uses[arg] = 0
        return node._replace(args=(a, b))

    def time(self, node: Node) -> None:
        if node.args and not self.crowded:
            instruction = self.target.instruction_in(node, self.types)
            latency = self.target.timing(instruction).latency if instruction else 0
            self.arrival[node.id] = max([self.arrival.get(arg, 0) for arg in node.args]) + latency

    def record(self, node: Node) -> None:
        self.sums[node.id] = node
        self.time(node)
        if node.op == "xor":
            self.terms[node.id] = self.terms_of(node.args[0]) ^ self.terms_of(node.args[1])
            for value in (*node.args, node.id):
                self.by_terms[self.terms[value]] = value, self.position
