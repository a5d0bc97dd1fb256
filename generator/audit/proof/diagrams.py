"""In this domain, each bit of a value is a binary decision diagram in the bits of the inputs.

That is exact for comparisons and masks, however a target spells them, and equal functions are one
diagram. Products are beyond it. A claim keeps diagrams small by giving a *name*, which is a new
unknown, to a function that it expects the kernel to compute.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from ...ir import Node
from .executor import Piece
from .moves import picks_of, stride_of
from .polynomials import as_number

Diagram = int  # 0 and 1 are the constants
_Triple = tuple[Diagram, Diagram, Diagram]


class Diagrams:
    """Later unknowns are nearer to the root, so a carry grows by one node for each bit."""

    def __init__(self) -> None:
        self._nodes: list[_Triple] = [(0, 0, 0), (0, 1, 1)]  # the unknown, then the two branches
        self._numbers: dict[_Triple, Diagram] = {}
        self._choices: dict[_Triple, Diagram] = {}
        self._count = 0

    def _node(self, node: _Triple) -> Diagram:
        if node[1] == node[2]:
            return node[1]
        if node not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]

    def unknown(self) -> Diagram:
        self._count += 1
        return self._node((self._count, 0, 1))

    def is_literal(self, f: Diagram) -> bool:
        """Tells whether this is a constant, an unknown or its complement."""
        return max(self._nodes[f][1:]) <= 1

    def _known(self, triple: _Triple) -> Diagram | None:
        f, g, h = triple
        if f <= 1 or g == h:
            return g if f else h
        return f if (g, h) == (1, 0) else self._choices.get(triple)

    def choose(self, f: Diagram, g: Diagram, h: Diagram) -> Diagram:
        """Returns f ? g : h. It keeps its own stack, since diagrams run deeper than Python's."""
        waiting = [(f, g, h)]
        while (result := self._known((f, g, h))) is None:
            nodes = [self._nodes[one] for one in waiting[-1]]
            top = max(nodes)[0]
            a, b, c = (
                n[1:] if n[0] == top else (one, one)
                for n, one in zip(nodes, waiting[-1], strict=True)
            )
            branches = list(zip(a, b, c, strict=True))
            low, high = map(self._known, branches)
            if low is None or high is None:
                waiting.append(branches[low is not None])
            else:
                self._choices[waiting.pop()] = self._node((top, low, high))
        return result

    def negated(self, f: Diagram) -> Diagram:
        return self.choose(f, 0, 1)

    def xor(self, f: Diagram, g: Diagram) -> Diagram:
        f, g = max(f, g), min(f, g)
        return self.choose(f, self.negated(g), g)

    def any(self, bits: Iterable[Diagram]) -> Diagram:
        """Returns the OR of these, taken as a tree."""
        row = list(dict.fromkeys(bits)) or [0]
        while len(row) > 1:
            row += [self.choose(row.pop(0), 1, row.pop(0))]
        return row[0]

    def _carry(self, x: Diagram, y: Diagram, carry: Diagram) -> Diagram:
        return self.choose(x, self.choose(y, 1, carry), self.choose(y, carry, 0))

    def is_below(
        self, xs: Sequence[Diagram], ys: Sequence[Diagram], borrow: Diagram = 0
    ) -> Diagram:
        """Compares unsigned numbers, whose lowest bits come first."""
        for x, y in zip(xs, ys, strict=True):
            borrow = self._carry(self.negated(x), y, borrow)
        return borrow

    def sum(self, xs: Sequence[Diagram], ys: Sequence[Diagram], carry: Diagram) -> list[Diagram]:
        result = []
        for x, y in zip(xs, ys, strict=True):
            result.append(self.xor(self.xor(x, y), carry))
            carry = self._carry(x, y, carry)
        return result


class DiagramDomain(Diagrams):
    def __init__(self) -> None:
        super().__init__()
        self._names: dict[Diagram, Diagram] = {}

    def named(self, f: Diagram) -> Diagram:
        """Returns an unknown that stands for f in each result from now on."""
        if not self.is_literal(f) and f not in self._names:
            self._names[f] = self.unknown()
            self._names[self.negated(f)] = self.negated(self._names[f])
        return self._names.get(f, f)

    @staticmethod
    def bits(value: Sequence[Diagram] | int, count: int) -> list[Diagram]:
        """Returns `count` bits of a value, which is cut off or extended with zeros."""
        if isinstance(value, int):
            return [(value >> i) & 1 for i in range(count)]
        return [*value[:count], *[0] * (count - len(value))]

    def _settled(self, bits: Sequence[Diagram]) -> list[Diagram] | int:
        return [self._names.get(bit, bit) for bit in bits] if max(bits) > 1 else as_number(bits)

    def gather(self, pieces: Sequence[Piece], size: int) -> Any:
        if not all(isinstance(value, int | list) for value, _, _ in pieces):
            return None
        parts = (self.bits(value, 8 * (at + count))[8 * at :] for value, at, count in pieces)
        return self._settled(self.bits([bit for part in parts for bit in part], 8 * size))

    def apply(self, node: Node, args: list[Any]) -> Any:
        if not all(isinstance(arg, int | list) for arg in args):
            return None
        if (picks := picks_of(node, args)) is not None:
            moved = args if node.op in ("shuffle", "join") else args[:1]
            source = [*(bit for arg in moved for bit in self.bits(arg, stride_of(node))), 0]
            return self._settled([source[pick] for pick in picks])
        width = node.type.bits
        lane = node.imm[0] if node.op in ("add", "sub", "eq", "gt") else width
        rows, result = [self.bits(arg, width) for arg in args], []
        for at in range(0, width, lane):
            bits = self._in_lane(node.op, *(row[at : at + lane] for row in rows))
            if bits is None:
                return None
            result += self.bits(bits, lane)
        return self._settled(result)

    def _in_lane(self, op: str, *args: list[Diagram]) -> list[Diagram] | None:
        xs, ys, choose, lane = args[0], args[1 % len(args)], self.choose, len(args[0])
        carry = args[2][0] if args[2:] else 0
        match op:
            case "xor":
                return list(map(self.xor, xs, ys))
            case "and":
                return list(map(choose, xs, ys, [0] * lane))
            case "andnot":
                return list(map(choose, xs, [0] * lane, ys))
            case "or":
                return list(map(choose, xs, [1] * lane, ys))
            case "select" if all(args[2][i::8] == args[2][::8] for i in range(8)):
                return list(map(choose, args[2], ys, xs))
            case "add" | "addc":
                return self.sum(xs, ys, carry)
            case "sub" | "subb":
                return self.sum(xs, list(map(self.negated, ys)), self.negated(carry))
            case "carry":
                return [self.is_below(list(map(self.negated, xs)), ys, carry)]
            case "borrow":
                return [self.is_below(xs, ys, carry)]
            case "eq":
                return [self.negated(self.any(map(self.xor, xs, ys)))] * lane
            case "gt":
                return [self.is_below([*ys[:-1], xs[-1]], [*xs[:-1], ys[-1]])] * lane
        return None
