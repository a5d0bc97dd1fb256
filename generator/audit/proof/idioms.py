"""Finds the operations that a target spells in bit tricks, and puts them back before a proof.

Whole numbers cannot follow the XORs by which SSE2 finds a carry, or plain C adds two halves of a
word apart. So the few operations before each likely result are compared with those that they may
stand for. Samples choose a candidate, and it is taken only once it is shown equal for all inputs.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count, permutations
from typing import Any, NamedTuple

from ...ir import W64, Block, Kernel, Loop, Node, Type
from ...ir.operations import evaluate
from .diagrams import DiagramDomain
from .executor import operate
from .lanes import LaneDomain, lane

_MOST_STEPS, _MOST_LEAVES, _SAMPLES = 16, 5, 24
_CHOICE = 0xD8  # the truth table of c ? b : a
_TRICKS = frozenset({"and", "andnot", "or", "xor", "add", "sub"})
_HALVES = frozenset({"and", "add", "mul", "shr", "shl"})


class _Leaf(NamedTuple):
    number: int
    is_bit: bool


class _Term(NamedTuple):
    """This is an operation, without its numbers, on terms, leaves and constants."""

    node: Node
    args: tuple["_Term | _Leaf | int", ...]


def _value(term: _Term | _Leaf | int, leaves: Sequence[Any], apply: Callable[..., Any]) -> Any:
    known: dict[_Term, Any] = {}

    def value(part: _Term | _Leaf | int) -> Any:
        if not isinstance(part, _Term):
            return part if isinstance(part, int) else leaves[part.number]
        if part not in known:
            known[part] = apply(part.node, list(map(value, part.args)))
        return known[part]

    return value(term)


def _constants(term: _Term | _Leaf | int) -> Iterator[int]:
    if isinstance(term, _Term):
        yield from (constant for arg in term.args for constant in _constants(arg))
    elif isinstance(term, int):
        yield term


def _candidates(term: _Term, leaves: Sequence[_Leaf], kind: Type) -> Iterator[_Term]:
    def node(op: str, *imm: int) -> Node:
        return Node(0, op, kind, imm=imm)

    words, bits = ([leaf for leaf in leaves if leaf.is_bit == side] for side in (False, True))
    pairs: list[tuple[_Leaf | int, ...]] = list(permutations(words, 2)) if len(words) == 2 else []
    if len(words) == 1:
        least, most = (_value(term, [end] * 3, evaluate) for end in (0, kind.ones))
        pairs.append((words[0], words[0]))
        known = {0, least, (most + 1) & kind.ones, *_constants(term)}
        for constant in sorted(known | {constant ^ kind.ones for constant in known}):
            pairs += permutations((words[0], constant))
    for pair in pairs if len(bits) < 2 else ():
        if term.node.op == "shr" and not kind.is_vector:
            yield from (_Term(node(op, 0), (*pair, *bits)) for op in ("carry", "borrow"))
        elif term.node.op == "add" and not bits:
            yield _Term(node("mul_high"), pair)
        elif not bits:
            yield from (_Term(node(op, 32), pair) for op in ("add", "sub"))
            yield _Term(node("gt", 64), pair)
    if len(leaves) == 3 and term.node.op == "xor":
        yield from (_Term(node("ternary", 1, _CHOICE), three) for three in permutations(leaves))


def _is_high_word(term: _Term, candidate: _Term) -> bool:
    domain = LaneDomain()
    words = [lane(0, 64, domain.unknown(0, W64.ones)) for _ in range(2)]
    high = domain.natural(_value(term, words, partial(operate, domain)), 0, 64)
    a, b = (domain.natural(_value(arg, words, evaluate), 0, 64) for arg in candidate.args)
    low, most = domain.tighten(domain.combine([(1, domain.multiply(a, b)), (-(2**64), high)]))
    return low >= 0 and most <= W64.ones


def _are_equal(term: _Term, candidate: _Term, leaves: Sequence[_Leaf]) -> bool:
    if candidate.node.op == "mul_high":
        return _is_high_word(term, candidate)
    domain, width = DiagramDomain(), term.node.type.bits
    places = [[domain.unknown() for _ in leaves] for _ in range(width)]
    values = [
        domain.bits([place[i] for place in places[: 1 if leaf.is_bit else width]], width)
        for i, leaf in enumerate(leaves)
    ]
    found, expected = (_value(one, values, partial(operate, domain)) for one in (term, candidate))
    return found is not None and bool(found == expected)


@lru_cache(maxsize=4096)
def _meaning(term: _Term, leaves: tuple[_Leaf, ...]) -> _Term | None:
    """Returns one operation that equals the term."""
    rng, kind = random.Random(0), term.node.type
    samples = [
        [rng.getrandbits(1) if leaf.is_bit else _sample(rng, kind) for leaf in leaves]
        for _ in range(_SAMPLES)
    ]
    results = [_value(term, sample, evaluate) for sample in samples]
    for candidate in _candidates(term, leaves, kind):
        pairs = zip(samples, results, strict=True)
        is_likely = all(_value(candidate, sample, evaluate) == result for sample, result in pairs)
        if is_likely and _are_equal(term, candidate, leaves):
            return candidate
    return None


def _sample(rng: random.Random, kind: Type) -> int:
    return rng.choice((0, kind.ones, *(rng.getrandbits(kind.bits) for _ in range(4))))


class _Raising:
    def __init__(self, kernel: Kernel, in_halves: bool) -> None:
        self.in_halves = in_halves
        self.nodes = {node.id: node for node in kernel.nodes if node.address is None}
        self.ids = count(max(kernel.types()) + 1)

    def _op(self, value: int) -> str:
        return self.nodes[value].op if value in self.nodes else ""

    def _inner_ops(self, root: Node) -> frozenset[str]:
        """Returns what the trick consists of that this node may end, or nothing."""
        ops = set(map(self._op, root.args))
        if root.op == "shr" and root.imm == (64, 63) and ops <= {"or", "and", "andnot", "xor"}:
            return _TRICKS
        if root.op == "xor" and "const" not in ops and ops & {"add", "sub", "and", "andnot"}:
            return _TRICKS
        if root.op == "shuffle" and ops == {"sar"}:
            return _TRICKS | {"sar"}
        is_sum = root.op == "add" and not root.type.is_vector and "shr" in ops
        return _HALVES if is_sum else frozenset()

    def _cuts(self, root: Node, ops: frozenset[str]) -> Iterator[frozenset[int]]:
        """Yields sets of at most three values from which the root follows, the nearest first."""

        def operands(node: Node) -> frozenset[int]:
            return frozenset(arg for arg in node.args if self._op(arg) != "const")

        cuts, seen = {operands(root)}, set[frozenset[int]]()
        for _ in range(_MOST_STEPS):
            yield from sorted((cut for cut in cuts if 0 < len(cut) <= 3), key=sorted)
            seen |= cuts
            wider = (
                cut - {value} | operands(self.nodes[value])
                for cut in cuts
                for value in cut
                if self._op(value) in ops and self.nodes[value].imm[1:] != (63,)
            )
            cuts = {cut for cut in wider if len(cut) <= _MOST_LEAVES} - seen

    def _term(self, value: int, leaves: dict[int, _Leaf], cut: frozenset[int]) -> Any:
        if value in cut:
            return leaves.setdefault(value, _Leaf(len(leaves), self._is_bit(value)))
        node = self.nodes[value]
        if node.op == "const":
            return node.imm[0]
        args = tuple(self._term(arg, leaves, cut) for arg in node.args)
        return _Term(Node(0, node.op, node.type, imm=node.imm), args)

    def _is_bit(self, value: int) -> bool:
        node = self.nodes.get(value)
        return node is not None and (node.op, node.imm, node.type) == ("shr", (64, 63), W64)

    def _low_product(self, root: Node) -> Node | None:
        """Returns the product of words whose low half this node keeps, if it does."""
        if (root.op, root.type, *map(self._op, root.args)) != ("and", W64, "mul", "const"):
            return None
        product, mask = (self.nodes[arg] for arg in root.args)
        return product if (product.imm, mask.imm) == ((64,), (2**32 - 1,)) else None

    def _doubling(self, root: Node) -> Node | None:
        """Returns a sum x + x into whose lowest bit this node puts another, if there is one."""
        sums = (self.nodes[arg] for arg in root.args if root.op == "or" and self._op(arg) == "add")
        return next((node for node in sums if node.args[0] == node.args[1]), None)

    def _raised(self, root: Node) -> Iterator[Node]:
        if twice := self._doubling(root):
            shifted = next(self.ids)
            yield twice._replace(id=shifted, op="shl", args=twice.args[:1], imm=(twice.imm[0], 1))
            yield root._replace(args=tuple(shifted if a == twice.id else a for a in root.args))
            return
        if self.in_halves and (product := self._low_product(root)):
            yield product._replace(id=(low := next(self.ids)), imm=(32,))
            yield root._replace(args=(low, root.args[1]))
            return
        cuts = list(self._cuts(root, ops)) if (ops := self._inner_ops(root)) else []
        for cut in (
            reversed(cuts) if root.op in ("shr", "shuffle") else cuts
        ):  # any top bit is a carry
            leaves: dict[int, _Leaf] = {}
            if found := _meaning(self._term(root.id, leaves, cut), tuple(leaves.values())):
                values, args = list(leaves), []
                for arg in found.args:
                    args.append(values[arg.number] if isinstance(arg, _Leaf) else next(self.ids))
                    if isinstance(arg, int):
                        yield Node(args[-1], "const", root.type, imm=(arg,))
                yield found.node._replace(id=root.id, args=tuple(args))
                return
        yield root

    def block(self, block: Block) -> Block:
        raised: list[Any] = []
        for statement in block:
            if isinstance(statement, Loop):
                raised.append(statement._replace(body=self.block(statement.body)))
            else:
                raised += self._raised(statement) if isinstance(statement, Node) else [statement]
        return tuple(raised)


@lru_cache(maxsize=256)
def without_tricks(kernel: Kernel, in_halves: bool) -> Kernel:
    """Returns a kernel that does the same. With `in_halves`, its words may hold two digits each."""
    return replace(kernel, body=_Raising(kernel, in_halves).block(kernel.body))
