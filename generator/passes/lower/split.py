"""Splits values that are wider than a target's registers into parts that are not."""

from collections.abc import Sequence
from functools import lru_cache

from ...ir import V128, W64, Kernel, Node, Pointer, Type, Value
from ...ir.operations import pack_picks
from ..rebuild import REMEMBERED, Rebuilder
from .fallbacks import tree_lookup, word_clmul


@lru_cache(maxsize=REMEMBERED)
def split_vectors(kernel: Kernel, part: Type) -> Kernel:
    return _Splitter(kernel, part).run()


class _Splitter(Rebuilder):
    def __init__(self, source: Kernel, part: Type) -> None:
        super().__init__(source)
        self.part = part

    def translate(self, node: Node, args: Sequence[list[Value]]) -> list[Value]:
        part = self.part
        if node.type.bits <= part.bits and all(len(arg) == 1 for arg in args):
            return super().translate(node, args)
        count = node.type.bits // part.bits
        if node.address is not None:
            return self._access(node, args, self.pointer_to(node.address), node.address.size)
        match node.op:
            case "const":
                return [self.const(part, node.imm[0] >> (part.bits * i)) for i in range(count)]
            case "resize" if not count:
                return [args[0][0].resize(node.type)]
            case "resize":
                return self._resized(args[0], count)
            case "high":
                return args[0][count:]
            case "join":
                return args[0] + args[1]
            case "splat" if not count:
                return [args[0][0].splat(node.type, node.imm[0])]
            case "splat" if node.imm[0] >= max(part.bits, V128.bits):
                lane = self._resized(args[0], node.imm[0] // part.bits)
                return lane * (count // len(lane))
            case "splat":
                return [args[0][0].splat(part, node.imm[0])] * count
            case "signs":
                return [self.xor_all(v.signs() << (part.size * i) for i, v in enumerate(args[0]))]
            case "shuffle":
                return self._shuffle([v for arg in args for v in arg], node.imm)
            case "permute" | "permute2":
                raise ValueError(f"{node.op} is made for one target, and cannot be split")
            case "pack" if part == W64:
                size, picks = node.imm[0] // 16, pack_picks(node.type, node.imm[0])
                return self._shuffle(
                    args[0] + args[1], [p * size + i for p in picks for i in range(size)]
                )
            case "lookup" if part == W64:
                tables = [args[0][i & ~1 : (i & ~1) + 2] for i in range(count)]
                return [tree_lookup(*pair) for pair in zip(tables, args[1], strict=True)]
            case "clmul" if part == W64:
                pairs = zip(args[0][node.imm[0] :: 2], args[1][node.imm[1] :: 2], strict=True)
                return [word for a, b in pairs for word in word_clmul(a, b)]
        return [self.emit(node.op, part, words, node.imm) for words in zip(*args, strict=True)]

    def _resized(self, parts: list[Value], count: int) -> list[Value]:
        """Returns the low `count` parts of a value that is extended with zeros."""
        whole = [value.resize(self.part) for value in parts]
        return (whole + [self.const(self.part, 0)] * count)[:count]

    def _access(
        self, node: Node, args: Sequence[list[Value]], at: Pointer, size: int
    ) -> list[Value]:
        part = self.part
        count = node.type.bits // part.bits
        pieces = [(at + start, min(part.size, size - start)) for start in range(0, size, part.size)]
        if node.op == "store":
            for (pointer, length), word in zip(pieces, args[0], strict=False):
                pointer.store(word, length)
            return []
        if node.op == "load_splat":
            lane = [pointer.load_splat(part, length) for pointer, length in pieces]
            return lane * (count // len(lane))
        words = [pointer.load(part, length) for pointer, length in pieces]
        return words + [self.const(part, 0)] * (count - len(words))

    def _shuffle(self, words: list[Value], pattern: Sequence[int]) -> list[Value]:
        size, result = self.part.size, []
        for at in range(0, len(pattern), size):
            picks = pattern[at : at + size]
            sources = sorted({pick // size for pick in picks if pick >= 0})
            terms = []
            for pair in (sources[i : i + 2] for i in range(0, len(sources), 2)):
                own = [
                    pair.index(p // size) * size + p % size if p // size in pair else -1
                    for p in picks
                ]
                terms.append(words[pair[0]].shuffle(own, 8, words[pair[1]] if pair[1:] else None))
            result.append(self.xor_all(terms, self.part))
        return result
