"""Rewrites each operation that a target lacks into simpler ones, until it has them all.

Narrow lanes become masked 64-bit arithmetic, so `portable` runs the same algorithms as the rest.
"""

from collections.abc import Sequence
from functools import lru_cache

from ...ir import V128, W64, Address, Index, Kernel, Node, Pointer, Type, Value, word_type
from ...targets import Target
from ..rebuild import REMEMBERED, Rebuilder
from .carries import lower_carries
from .compound import COMPOUND
from .fallbacks import tree_lookup, word_clmul
from .lanes import BINARY, SHIFT
from .shuffles import lower_shuffle
from .split import split_vectors


@lru_cache(maxsize=REMEMBERED)
def lower(kernel: Kernel, target: Target) -> Kernel:
    """Returns the very same kernel if the target has all that it uses."""
    kernel = lower_carries(kernel, target)
    if any(kind.bits > target.widest.bits for kind in set(kernel.types().values())):
        kernel = split_vectors(kernel, target.widest)
    types = kernel.types()
    operations = (node for node in kernel.nodes if node.op not in ("const", "mark"))
    lacking = {node.id for node in operations if not target.instruction_in(node, types)}
    return _Lowering(kernel, target, lacking).run() if lacking else kernel


def _by_halves(op: str, args: Sequence[Value], imm: tuple[int, ...]) -> Value:
    """Applies an operation that works within each 128 bits to the two halves apart."""
    k, half = args[0].builder, args[0].type.half
    low = k.emit(op, half, [arg.resize(half) for arg in args], imm)
    return low.join(k.emit(op, half, [arg.high() for arg in args], imm))


def _splat(a: Value, to: Type, lane: int) -> Value:
    if lane == to.bits >= V128.bits:
        return a.resize(to)
    if lane >= V128.bits or (a.type is V128 and to.bits > V128.bits):
        half = a.resize(to.half) if lane == to.half.bits else a.splat(to.half, lane)
        return half.join(half)
    if a.type == to == V128:
        while lane < 32:
            a, lane = a.shuffle([i // 2 for i in range(128 // lane)], lane), 2 * lane
        return a.shuffle([0] * (128 // lane), lane)
    if to.is_vector:
        return a.resize(V128).splat(to, lane)
    word = a.resize(W64) & ((1 << lane) - 1)
    while lane < 64:
        word, lane = word | (word << lane), 2 * lane
    return word


def _signs(a: Value) -> Value:
    if a.type.is_vector:
        half = a.type.half
        return a.resize(half).signs() | (a.high().signs() << half.size)
    bits = (a >> 7) & W64.repeat(1, 8)
    for count in (7, 14, 28):
        bits |= bits >> count
    return bits & 0xFF


def _popcount(a: Value) -> Value:
    for width in (1, 2, 4, 8, 16, 32):
        mask = W64.repeat((1 << width) - 1, 2 * width)
        a = (a & mask) + ((a >> width) & mask)
    return a


def _largest_piece(size: int) -> int:
    return 1 << ((size - 1).bit_length() - 1)


def _load(at: Pointer, kind: Type, size: int) -> Value:
    if kind.is_vector and size <= kind.size // 2:
        return at.load(kind.half, size).resize(kind)
    first = _largest_piece(size)
    part = kind.half if kind.bits > V128.bits else kind
    low, high = at.load(part, first), (at + first).load(part, size - first)
    if part is not kind:
        return low.join(high)
    return low.shuffle([0, 2], 64, high) if kind == V128 else low | (high << (8 * first))


def _store(at: Pointer, value: Value, size: int) -> None:
    kind = value.type
    if kind.is_vector and size <= kind.size // 2:
        at.store(value.resize(kind.half), size)
        return
    first = _largest_piece(size)
    at.store(value, first)
    if kind.is_vector:
        rest = value.shuffle([1, 1], 64) if kind is V128 else value.high()
    else:
        rest = value >> (8 * first)
    (at + first).store(rest, size - first)


class _Lowering(Rebuilder):
    def __init__(self, source: Kernel, target: Target, lacking: set[int]) -> None:
        super().__init__(source)
        self.target, self.lacking = target, lacking

    def translate(self, node: Node, args: Sequence[list[Value]]) -> list[Value]:
        if node.address is None and node.id not in self.lacking:
            return [super().emit(node.op, node.type, [arg[0] for arg in args], node.imm)]
        return super().translate(node, args)

    def emit(
        self,
        op: str,
        kind: Type,
        args: Sequence[Value] = (),
        imm: tuple[int, ...] = (),
        address: Address | None = None,
    ) -> Value:
        operand = args[0].type if args else None
        if op == "const" or self.target.instruction(Node(0, op, kind, (), imm, address), operand):
            return super().emit(op, kind, args, imm, address)
        if address is not None:
            return self._access(op, kind, args, address)
        a = args[0]
        if op in BINARY:
            return BINARY[op](a, args[1], imm[0])
        if op in SHIFT:
            return SHIFT[op](a, imm[1], imm[0])
        if op in COMPOUND:
            return COMPOUND[op](args, imm)
        match op:
            case "select":
                return a ^ ((a ^ args[1]) & args[2])
            case "shuffle":
                return lower_shuffle(args, imm, self.target)
            case "andnot":
                return ~a & args[1]
            case "lookup" | "clmul" | "aes_round" | "aes_last_round" if kind.bits > V128.bits:
                return _by_halves(op, args, imm)
            case "lookup":
                return tree_lookup([a], args[1])
            case "clmul":
                x, y = (
                    v.shuffle([half, 1], 64).resize(W64) for v, half in zip(args, imm, strict=True)
                )
                low, high = (word.resize(V128) for word in word_clmul(x, y))
                return low.shuffle([0, 2], 64, high)
            case "resize" if kind.bits > 2 * a.type.bits:
                return a.resize(kind.half).resize(kind)
            case "resize" if a.type.bits > 2 * kind.bits:
                return a.resize(a.type.half).resize(kind)
            case "high":
                return a.shuffle([1, 1], kind.bits).resize(kind)
            case "join":
                return a.resize(kind).shuffle([0, 2], a.type.bits, args[1].resize(kind))
            case "splat" if imm[0] >= V128.bits and kind.bits > 2 * imm[0]:
                return a.resize(kind).shuffle([0] * (kind.bits // imm[0]), imm[0])
            case "splat":
                return _splat(a, kind, imm[0])
            case "signs":
                return _signs(a)
            case "popcount":
                return _popcount(a)
        raise NotImplementedError(f"{self.target.name} has no {op} on {kind.name}, and no rule")

    def _access(self, op: str, kind: Type, args: Sequence[Value], address: Address) -> Value:
        terms = () if address.index_id is None else ((address.index_id, 1),)
        at = Pointer(address.buffer, Index(self, terms, address.offset))
        if op == "store":
            _store(at, args[0], address.size)
            return args[0]
        if op == "load_splat":
            lane = 8 * address.size
            loaded = word_type(max(lane, V128.bits)) if kind.is_vector else W64
            return at.load(loaded, address.size).splat(kind, lane)
        return _load(at, kind, address.size)
