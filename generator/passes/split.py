"""Splits vectors into 64-bit words, for a target that has no vector registers."""

from collections.abc import Sequence
from functools import cache

from ..ir import W64, Builder, Kernel, Node, Pointer, Value
from .rebuild import Rebuilder


def split_vectors(kernel: Kernel) -> Kernel:
    return _Splitter(kernel).run()


def _clmul32(k: Builder, a: Value, b: Value) -> Value:
    """With three zero bits between any two bits, a sum of at most 8 products carries nowhere."""
    combs = [W64.repeat(1 << i, 4) for i in range(4)]
    xs, ys = ([v & (comb & 0xFFFFFFFF) for comb in combs] for v in (a, b))
    return k.xor_all(
        k.xor_all(xs[i] * ys[(d - i) % 4] for i in range(4)) & combs[d] for d in range(4)
    )


@cache
def _word_clmul() -> Kernel:
    k = Builder(
        "word_clmul",
        "r = the carry-less product of two 64-bit words",
        method="Karatsuba over 32-bit halves, each by 16 integer products of bits spaced 4 apart. "
        "Constant-time where the CPU's multiplier is.",
    )
    r, a, b = k.output("r", 16), k.word("a"), k.word("b")
    low, high = _clmul32(k, a, b), _clmul32(k, a >> 32, b >> 32)
    middle = _clmul32(k, a ^ a >> 32, b ^ b >> 32) ^ low ^ high
    r.store_words([low ^ middle << 32, high ^ middle >> 32])
    return k.finish()


class _Splitter(Rebuilder):
    _product: Pointer | None = None

    def translate(self, node: Node, args: Sequence[list[Value]]) -> list[Value]:
        if not node.type.is_vector and all(len(arg) == 1 for arg in args):
            return super().translate(node, args)
        count = node.type.bits // 64
        if node.address is not None:
            return self._access(node, args, self.pointer_to(node.address), node.address.size)
        match node.op:
            case "const":
                return [self.const(W64, node.imm[0] >> 64 * i) for i in range(count)]
            case "resize":
                return (args[0] + [self.const(W64, 0)] * count)[:count]
            case "high":
                return args[0][2:]
            case "join":
                return args[0] + args[1]
            case "splat" if node.imm[0] == 128:
                return (args[0][:2] * count)[:count]
            case "splat":
                return [args[0][0].splat(W64, node.imm[0])] * count
            case "signs":
                return [self.xor_all(word.signs() << 8 * i for i, word in enumerate(args[0]))]
            case "shuffle":
                words = [word for arg in args for word in arg]
                return [self._gather(words, node.imm[8 * i : 8 * i + 8]) for i in range(count)]
            case "lookup":
                tables = [args[0][i & ~1 : (i & ~1) + 2] for i in range(count)]
                return [self._lookup(*pair) for pair in zip(tables, args[1], strict=True)]
            case "clmul":
                pairs = zip(args[0][node.imm[0] :: 2], args[1][node.imm[1] :: 2], strict=True)
                return [word for a, b in pairs for word in self._clmul(a, b)]
        return [self.emit(node.op, W64, words, node.imm) for words in zip(*args, strict=True)]

    def _access(
        self, node: Node, args: Sequence[list[Value]], at: Pointer, size: int
    ) -> list[Value]:
        count = node.type.bits // 64
        pieces = [(at + start, min(8, size - start)) for start in range(0, size, 8)]
        if node.op == "store":
            for (pointer, length), word in zip(pieces, args[0], strict=False):
                pointer.store(word, length)
            return []
        if node.op == "load_splat":
            return ([pointer.load_splat(W64, length) for pointer, length in pieces] * count)[:count]
        words = [pointer.load(W64, length) for pointer, length in pieces]
        return words + [self.const(W64, 0)] * (count - len(words))

    def _gather(self, words: list[Value], picks: tuple[int, ...]) -> Value:
        sources = sorted({pick // 8 for pick in picks if pick >= 0})
        terms = (
            words[s].shuffle([p % 8 if p // 8 == s else -1 for p in picks], 8) for s in sources
        )
        return self.xor_all(terms, W64)

    def _lookup(self, table: list[Value], picks: Value) -> Value:
        """A tree of masked choices, one level for each bit of the pick."""
        options = [(word >> 8 * i).splat(W64, 8) for word in table for i in range(8)]
        for bit in range(4):
            mask = (picks << 7 - bit).sar(7, 8)
            options = [mask.select(b, a) for a, b in zip(options[::2], options[1::2], strict=True)]
        return options[0].without(picks.sar(7, 8))

    def _clmul(self, a: Value, b: Value) -> list[Value]:
        self._product = self._product or self.scratch("word_product", 16)
        self.call(_word_clmul(), self._product, a, b)
        return self._product.load_words(W64, 2)
