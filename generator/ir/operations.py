"""The meaning of every operation, on Python integers. No target has a say here.

| Operation | Immediates | Result |
|---|---|---|
| const | value | |
| load, store | | `address.size` bytes; a short load extends with zeros, a short store cuts off |
| load_splat | | `address.size` bytes, repeated |
| xor, and, or, andnot | | andnot(a, b) is b and not a |
| ternary | 1, table | each bit is bit 4a + 2b + c of the table; only a pass makes it |
| select | | mask ? b : a for (a, b, mask); each byte of the mask is 0 or 255 |
| add, sub, mul | lane | modulo 2^lane |
| eq, gt, min, max | lane | signed; eq and gt give all ones or zero |
| umin | lane | unsigned |
| mulhi, umulhi | lane | the upper half of the signed or unsigned product; lanes below 64 bits |
| mulround | 16 | the signed product over 2^15, to the nearest, halves rounded up |
| mulwide, umulwide | 64 | the signed or unsigned product of the lanes' low 32 bits |
| madd | 32 | the sum of the two products of the lanes' signed halves |
| madd | 16 | the same, but the halves of a are unsigned, and the sum must fit as signed |
| madd52_low, madd52_high | 64 | for (sum, a, b), the sum plus the low or high 52 bits of the \
product of the low 52 bits of a and b |
| dot_bytes | 32 | for (sum, a, b), the sum plus four products of unsigned and signed bytes |
| dot_halves | 32 | for (sum, a, b), the sum plus the two products of signed halves |
| mul_gf256 | 8 | the product of polynomials modulo x^8 + x^4 + x^3 + x + 1 |
| affine | 64 | for (x, m), bit i of each byte is the parity of that byte of x and byte 7 - i of m |
| pack | 16 or 32 | in each 128 bits, the lanes of a and then of b at half the width. They must \
fit: 8 bits as unsigned, 16 bits as signed |
| shl, shr, sar, rotl | lane, count | |
| funnel | lane, count | for (low, high), the low lane of the pair after a shift to the right |
| shlv, shrv | lane | each lane by its own count, which is below `lane` |
| shuffle | each byte's source | bytes of the second operand follow the first's; -1 is zero |
| lookup | | byte i of (table, picks) is byte picks[i] & 15 of its 16, or zero if picks[i] > 127 |
| permute, permute2 | lane | lane i of (a, picks) or (a, picks, b) is lane picks[i] of a \
followed by b, modulo their number. Only the lowering of a shuffle makes them |
| clmul | half of a, half of b | in each 128 bits, the carry-less product of two 64-bit halves |
| aes_round, aes_last_round | | in each 128 bits, a round of AES on (state, key), as x86 has it |
| resize | | the operand cut off, or extended with zeros |
| high, join | | the upper half of a vector; the vector of two halves, the low one first |
| splat | lane | the lowest lane, repeated |
| signs | | the top bit of each of at most 64 bytes, packed into a word |
| popcount | | of a word |
| declassify | | a data word as an index: the only way from data to an address or a trip count |

`carries.py` describes the operations of arithmetic across words.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from operator import and_, xor

from .program import Node, Type, as_signed

PRODUCTS = frozenset({"mul", "mulhi", "umulhi", "mulround", "mulwide", "umulwide", "mul_gf256"})
COMMUTATIVE = PRODUCTS | {"xor", "and", "or", "add", "eq", "min", "max", "umin"}
LOADS = frozenset({"load", "load_splat"})
PAIRS = {"mul_high": "mul_low", "carry": "addc", "borrow": "subb"}
CHAINED = frozenset({*PAIRS, *PAIRS.values(), "no_carry", "if_carry"})
TERNARY_INPUTS = 0xF0, 0xCC, 0xAA  # the tables that give the first, second and third operand
GF256_MODULUS = 0x11B
AES_ROUNDS = "aes_round", "aes_last_round"
AES_CONSTANT = 0x63  # of the S-box
AES_SHIFT_ROWS = [5 * i % 16 for i in range(16)]


def _count(value: int, lane: int) -> int:
    if value >= lane:
        raise ValueError(f"a shift by {value} in a lane of {lane} bits")
    return value


def _madd(a: int, b: int, lane: int) -> int:
    half = lane // 2
    xs, ys = divmod(a, 1 << half), divmod(b, 1 << half)
    total = sum(
        (as_signed(x, half) if lane == 32 else x) * as_signed(y, half)
        for x, y in zip(xs, ys, strict=True)
    )
    if lane == 16 and not -(2**15) <= total < 2**15:
        raise ValueError(f"a multiply-add that gives {total} in 16 bits")
    return total


def carryless(a: int, b: int) -> int:
    product = 0
    while b:
        lowest = b & -b
        product ^= a * lowest
        b ^= lowest
    return product


def _mul_gf256(a: int, b: int, lane: int) -> int:
    product = carryless(a, b)
    while product > 255:
        product ^= GF256_MODULUS << (product.bit_length() - 9)
    return product


def _affine(x: int, matrix: int, lane: int) -> int:
    rows = matrix.to_bytes(8, "big")
    images = (
        sum(((row & byte).bit_count() & 1) << i for i, row in enumerate(rows))
        for byte in x.to_bytes(8, "little")
    )
    return int.from_bytes(bytes(images), "little")


def affine_matrix(rows: Sequence[int]) -> int:
    """Returns the word with which `affine` gives bit i of a byte as its parity under rows[i]."""
    return int.from_bytes(bytes(rows).ljust(8, b"\0"), "big")


@cache
def ternary_monomials(table: int) -> tuple[tuple[int, ...], ...]:
    """Writes a truth table as a XOR of products. Each is the places of its operands."""
    for column, step in zip(TERNARY_INPUTS, (4, 2, 1), strict=True):
        table ^= (table << step) & column
    rows = (row for row in range(8) if (table >> row) & 1)
    return tuple(tuple(i for i in range(3) if row & (4 >> i)) for row in rows)


def ternary(table: int, *args: int) -> int:
    """The result is negative if the table maps three zeros to one; cut it to its width."""
    products = (
        reduce(and_, (args[i] for i in factors), -1) for factors in ternary_monomials(table)
    )
    return reduce(xor, products, 0)


# (a, b or count, lane) to one lane of the result, before it is cut to the lane's width.
LANEWISE: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda a, b, lane: a + b,
    "sub": lambda a, b, lane: a - b,
    "mul": lambda a, b, lane: a * b,
    "eq": lambda a, b, lane: -1 if a == b else 0,
    "gt": lambda a, b, lane: -1 if as_signed(a, lane) > as_signed(b, lane) else 0,
    "min": lambda a, b, lane: min(as_signed(a, lane), as_signed(b, lane)),
    "max": lambda a, b, lane: max(as_signed(a, lane), as_signed(b, lane)),
    "umin": lambda a, b, lane: min(a, b),
    "mulhi": lambda a, b, lane: (as_signed(a, lane) * as_signed(b, lane)) >> lane,
    "umulhi": lambda a, b, lane: (a * b) >> lane,
    "mulround": lambda a, b, lane: (as_signed(a, 16) * as_signed(b, 16) + 2**14) >> 15,
    "mulwide": lambda a, b, lane: as_signed(a, 32) * as_signed(b, 32),
    "umulwide": lambda a, b, lane: (a % 2**32) * (b % 2**32),
    "madd": _madd,
    "mul_gf256": _mul_gf256,
    "affine": _affine,
    "shl": lambda a, n, lane: a << n,
    "shr": lambda a, n, lane: a >> n,
    "sar": lambda a, n, lane: as_signed(a, lane) >> n,
    "rotl": lambda a, n, lane: (a << n) | (a >> (lane - n)),
    "shlv": lambda a, n, lane: a << _count(n, lane),
    "shrv": lambda a, n, lane: a >> _count(n, lane),
}


def _lanewise(node: Node, args: Sequence[int]) -> int:
    function, lane = LANEWISE[node.op], node.imm[0]
    ones = (1 << lane) - 1
    result = 0
    for at in range(0, node.type.bits, lane):
        second = (args[1] >> at) & ones if len(args) > 1 else node.imm[1]
        result |= (function((args[0] >> at) & ones, second, lane) & ones) << at
    return result


def _dot_bytes(a: int, b: int) -> int:
    return sum(((a >> at) & 255) * as_signed(b >> at, 8) for at in range(0, 32, 8))


def _dot_halves(a: int, b: int) -> int:
    return sum(as_signed(a >> at, 16) * as_signed(b >> at, 16) for at in (0, 16))


# These add a function of the last two operands to the first, in lanes of the width given here.
ACCUMULATING: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "madd52_low": (64, lambda a, b: (a * b) % 2**52),
    "madd52_high": (64, lambda a, b: ((a % 2**52) * (b % 2**52)) >> 52),
    "dot_bytes": (32, _dot_bytes),
    "dot_halves": (32, _dot_halves),
}


def _lanes(value: int, kind: Type, lane: int) -> list[int]:
    return [(value >> at) % (1 << lane) for at in range(0, kind.bits, lane)]


def _from_lanes(values: Iterable[int], lane: int) -> int:
    return sum(value % (1 << lane) << (lane * i) for i, value in enumerate(values))


def _accumulate(node: Node, args: Sequence[int]) -> int:
    lane, term = ACCUMULATING[node.op]
    lanes = zip(*(_lanes(arg, node.type, lane) for arg in args), strict=True)
    return _from_lanes((total + term(a, b) for total, a, b in lanes), lane)


def _funnel(node: Node, args: Sequence[int]) -> int:
    lane, count = node.imm
    pairs = zip(*(_lanes(arg, node.type, lane) for arg in args), strict=True)
    return _from_lanes(((low | high << lane) >> count for low, high in pairs), lane)


def _permute(node: Node, args: Sequence[int]) -> int:
    lane = node.imm[0]
    table = [value for arg in args[::2] for value in _lanes(arg, node.type, lane)]
    return _from_lanes(
        (table[pick % len(table)] for pick in _lanes(args[1], node.type, lane)), lane
    )


def _bytes(value: int, kind: Type) -> bytes:
    return value.to_bytes(kind.size, "little")


def _select(node: Node, args: Sequence[int]) -> int:
    a, b, mask = args
    if mask != (mask & node.type.repeat(1, 8)) * 255:
        raise ValueError("a select whose mask has a mixed byte")
    return (a & ~mask) | (b & mask)


def _shuffle(node: Node, args: Sequence[int]) -> int:
    source = b"".join(_bytes(arg, node.type) for arg in args) + b"\0"
    return int.from_bytes(bytes(source[i] for i in node.imm), "little")


def _lookup(node: Node, args: Sequence[int]) -> int:
    table, picks = (_bytes(arg, node.type) for arg in args)
    found = (0 if pick > 127 else table[(i & ~15) | (pick & 15)] for i, pick in enumerate(picks))
    return int.from_bytes(bytes(found), "little")


def pack_picks(kind: Type, lane: int) -> list[int]:
    """Returns the shuffle of half lanes that `pack` amounts to."""
    count, group = 2 * kind.bits // lane, 2 * min(kind.bits, 128) // lane
    starts = range(0, count, group)
    return [s + side + i for s in starts for side in (0, count) for i in range(0, group, 2)]


def _pack(node: Node, args: Sequence[int]) -> int:
    lane, bits = node.imm[0], node.type.bits
    half, both = lane // 2, args[0] | (args[1] << bits)
    lanes = [as_signed(both >> at, lane) for at in range(0, 2 * bits, lane)]
    least = 0 if lane == 16 else -(2**15)
    if not all(least <= value < least + (1 << half) for value in lanes):
        raise ValueError(f"a pack of a value that does not fit {half} bits")
    picks = pack_picks(node.type, lane)
    return sum((lanes[pick // 2] % (1 << half)) << (half * i) for i, pick in enumerate(picks))


def _clmul(node: Node, args: Sequence[int]) -> int:
    result = 0
    for at in range(0, node.type.bits, 128):
        a, b = (
            (arg >> (at + 64 * half)) & (2**64 - 1)
            for arg, half in zip(args, node.imm, strict=True)
        )
        result |= carryless(a, b) << at
    return result


def aes_linear(byte: int) -> int:
    """Applies the linear map that follows the inversion in the S-box of AES."""
    product = carryless(byte, 0b11111)
    return (product ^ (product >> 8)) & 255


@cache
def _aes_substitute(byte: int) -> int:
    inverse = next((a for a in range(256) if _mul_gf256(a, byte, 8) == 1), 0)
    return aes_linear(inverse) ^ AES_CONSTANT


def _aes_round(node: Node, args: Sequence[int]) -> int:
    state = _bytes(args[0], node.type)
    a = [_aes_substitute(state[(i & ~15) | AES_SHIFT_ROWS[i & 15]]) for i in range(len(state))]
    if node.op == "aes_round":
        columns = ([a[(i & ~3) | ((i + j) & 3)] for j in range(4)] for i in range(len(a)))
        a = [_mul_gf256(w ^ x, 2, 8) ^ x ^ y ^ z for w, x, y, z in columns]
    return _from_lanes(a, 8) ^ args[1]


_MEANING: dict[str, Callable[[Node, Sequence[int]], int]] = {
    "const": lambda node, args: node.imm[0],
    "xor": lambda node, args: args[0] ^ args[1],
    "and": lambda node, args: args[0] & args[1],
    "or": lambda node, args: args[0] | args[1],
    "andnot": lambda node, args: ~args[0] & args[1],
    "ternary": lambda node, args: ternary(node.imm[1], *args) & node.type.ones,
    "select": _select,
    "funnel": _funnel,
    "permute": _permute,
    "permute2": _permute,
    "shuffle": _shuffle,
    "lookup": _lookup,
    "pack": _pack,
    "clmul": _clmul,
    "resize": lambda node, args: args[0] & node.type.ones,
    "high": lambda node, args: args[0] >> node.type.bits,
    "join": lambda node, args: args[0] | (args[1] << node.type.half.bits),
    "splat": lambda node, args: node.type.repeat(args[0], node.imm[0]),
    "signs": lambda node, args: sum(((args[0] >> (8 * i + 7)) & 1) << i for i in range(64)),
    "popcount": lambda node, args: args[0].bit_count(),
    "mark": lambda node, args: args[0],
    "declassify": lambda node, args: args[0],
    "mul_high": lambda node, args: (args[0] * args[1]) >> 64,
    "mul_low": lambda node, args: (args[0] * args[1]) % 2**64,
    "carry": lambda node, args: sum(args) >> 64,
    "addc": lambda node, args: sum(args) % 2**64,
    "borrow": lambda node, args: int(args[0] < sum(args[1:])),
    "subb": lambda node, args: (args[0] - sum(args[1:])) % 2**64,
    "no_carry": lambda node, args: 0,
    "if_carry": lambda node, args: args[args[2]],
    **dict.fromkeys(AES_ROUNDS, _aes_round),
    **dict.fromkeys(LANEWISE, _lanewise),
    **dict.fromkeys(ACCUMULATING, _accumulate),
}


def evaluate(node: Node, args: Sequence[int]) -> int:
    """Returns the value of any node that does not touch memory."""
    return _MEANING[node.op](node, args)
