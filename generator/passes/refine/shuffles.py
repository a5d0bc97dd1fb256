"""Replaces a chain of instructions that only move bytes by one instruction, where there is one.

It also stores a low half from where it is, and doubles by adding.

A value's *origins* say where each of its bytes comes from: value * _SPAN + byte, or -1 for zero.
"""

from collections.abc import Iterator, Sequence

from ...ir import Kernel, Loop, Node, Statement, Type
from ...targets import Target
from ..lower.shuffles import lookup_control
from ..rewriting import Rewriter, use_counts

Origins = tuple[int, ...]
_SPAN = 1 << 12  # more bytes than a register has
_MOVERS = frozenset({"shuffle", "resize", "high", "join", "lookup", "shl", "shr"})


def merge_shuffles(kernel: Kernel, target: Target) -> Kernel:
    if not any(node.op in _MOVERS and node.type.is_vector for node in kernel.nodes):
        return kernel
    return _Merger(kernel, target).run()


def _whole(value: int, kind: Type) -> Origins:
    return tuple(range(_SPAN * value, _SPAN * value + kind.size))


class _Merger(Rewriter):
    def __init__(self, kernel: Kernel, target: Target) -> None:
        super().__init__(kernel)
        self.target, self.uses = target, use_counts(kernel)
        self.nodes: dict[int, Node] = {}  # those that move bytes, in the loop at hand
        self.near: dict[int, Origins] = {}  # in their operands
        self.far: dict[int, Origins] = {}  # in values that were not made by moving bytes

    def loop(self, loop: Loop) -> list[Statement]:
        outer = self.nodes, self.near, self.far
        self.nodes, self.near, self.far = {}, {}, {}
        statements = super().loop(loop)
        self.nodes, self.near, self.far = outer
        return statements

    def origins(self, node: Node) -> Origins | None:
        op, size = node.op, node.type.size
        if op in ("shl", "shr") and node.imm[1] % 8:
            return None
        kind = self.types[node.args[0]]
        if not kind.is_vector or (op == "lookup" and node.args[1] not in self.constants):
            return None
        source: list[int] = []
        for arg in node.args:
            source += [-1] * kind.size if self.constants.get(arg) == 0 else _whole(arg, kind)
        picks: Sequence[int] = node.imm
        if op in ("shl", "shr"):
            lane, by = node.imm[0] // 8, node.imm[1] // 8 * (1 if op == "shr" else -1)
            picks = [i + by if 0 <= i % lane + by < lane else -1 for i in range(size)]
        elif op == "lookup":
            control = self.constants[node.args[1]].to_bytes(size, "little")
            picks = [
                -1 if pick > 127 else (i & ~15) | (pick & 15) for i, pick in enumerate(control)
            ]
        elif op == "high":
            picks = range(size, 2 * size)
        elif op != "shuffle":
            picks = [i if i < len(source) else -1 for i in range(size)]
        source.append(-1)
        return tuple([source[pick] for pick in picks])

    def through(self, origins: Origins, table: dict[int, Origins]) -> Origins:
        return tuple([table[o // _SPAN][o % _SPAN] if o // _SPAN in table else o for o in origins])

    def node(self, node: Node) -> list[Node]:
        if node.op == "store":
            return [self.store(node)]
        if not node.type.is_vector:
            return [node]
        if node.op == "shl" and node.imm[1] == 1:  # more units add than shift
            return [node._replace(op="add", args=node.args * 2, imm=node.imm[:1])]
        near = self.origins(node) if node.op in _MOVERS else self.union(node)
        if near is None:
            return [node]
        far = self.through(near, self.far)
        inner = [arg for arg in dict.fromkeys(node.args) if arg in self.nodes]
        options = [far, near]
        options += [self.through(near, {arg: self.near[arg]}) for arg in inner]
        options.append(self.through(near, self.near))
        best, gain = [node], 0.0
        if inner or any(self.constants.get(arg) == 0 for arg in node.args):
            for origins in dict.fromkeys(options):
                for nodes in self.instructions(node, origins):
                    if (saved := self.saving(node, nodes)) > gain:
                        best, gain, near = nodes, saved, origins
        if gain:
            self.uses.update(best[-1].args)
            self.uses.subtract(node.args)
            if best[-1].op == "copy":
                self.replaced[node.id] = best[-1].args[0]
                self.uses[best[-1].args[0]] += self.uses[node.id] - 1
                return []
            if best[-1].op == "const":
                self.constants[node.id] = 0
                return best
        self.nodes[node.id], self.near[node.id], self.far[node.id] = best[-1], near, far
        return best

    def union(self, node: Node) -> Origins | None:
        """Returns the origins of a sum of two values, of which one is zero at each byte."""
        if node.op not in ("xor", "or") or not all(arg in self.far for arg in node.args):
            return None
        a, b = node.args
        pairs = list(zip(self.far[a], self.far[b], strict=True))
        if any(min(pair) >= 0 for pair in pairs):
            return None
        return tuple([_SPAN * (a if x >= 0 else b) + i for i, (x, _) in enumerate(pairs)])

    def store(self, node: Node) -> Node:
        """The low half of a vector is stored from where it is."""
        low = self.nodes.get(node.args[0])
        if low is None or low.op != "resize":
            return node
        direct = node._replace(type=self.types[low.args[0]], args=low.args)
        if direct.type.bits < node.type.bits or not self.target.instruction(direct, direct.type):
            return node
        return direct

    def instructions(self, node: Node, origins: Origins) -> Iterator[list[Node]]:
        """Yields each single instruction that gathers those bytes, after any constant it needs."""
        kind = node.type
        sources = tuple(dict.fromkeys([o // _SPAN for o in origins if o >= 0]))
        if not sources:
            yield [node._replace(op="const", args=(), imm=(0,))]
            return
        given = self.types[sources[0]]
        if len(sources) > 2 or self.types[sources[-1]] != given:
            return
        wholes = [o for source in sources for o in _whole(source, given)]
        starts_whole = list(origins) == (wholes + [-1] * kind.size)[: kind.size]
        if given is kind and starts_whole:
            yield [node._replace(op="copy", args=sources, imm=())]
        elif given is not kind:
            if starts_whole:
                op = "resize" if len(sources) == 1 else "join"
            elif kind is given.half and list(origins) == wholes[kind.size :]:
                op = "high"
            else:
                return
            moved = node._replace(op=op, args=sources, imm=())
            if self.target.instruction(moved, given):
                yield [moved]
        else:
            picks = [
                -1 if o < 0 else o % _SPAN + kind.size * sources.index(o // _SPAN) for o in origins
            ]
            shuffle = node._replace(op="shuffle", args=sources, imm=tuple(picks))
            if len(sources) == 2 and not self.target.instruction(shuffle, kind):
                swapped = tuple([-1 if pick < 0 else pick ^ kind.size for pick in picks])
                shuffle = shuffle._replace(args=sources[::-1], imm=swapped)
            if self.target.instruction(shuffle, kind):
                yield [shuffle]
            elif len(sources) == 1 and self.target.has("lookup", kind):
                yield from self.lookup(shuffle)

    def lookup(self, shuffle: Node) -> Iterator[list[Node]]:
        if (number := lookup_control(shuffle.imm)) is not None:
            control = self.new(Node(0, "const", shuffle.type, imm=(number,)))
            yield [control, shuffle._replace(op="lookup", args=(*shuffle.args, control.id), imm=())]

    def cost(self, node: Node) -> float:
        """Returns the cycles of the node's unit, and half as many more if it fetches a constant."""
        if node.op in ("copy", "const"):
            return 0
        instruction = self.target.instruction_in(node, self.types)
        assert instruction is not None
        fetches = node.op == "lookup" or any(arg in self.constants for arg in node.args)
        unit, latency = self.target.timing(instruction)
        return (1.5 if fetches else 1) / self.target.cpu.rates[unit] + latency / 64

    def saving(self, old: Node, new: list[Node]) -> float:
        """An operand that has other users stays, so it counts for its share."""
        saved = self.cost(old) - self.cost(new[-1])
        for arg in set(old.args).difference(new[-1].args):
            if arg in self.nodes:
                uses = self.uses[arg]
                saved += self.cost(self.nodes[arg]) if uses <= old.args.count(arg) else 1 / 128
        return saved
