"""In this domain, each bit of a value is a polynomial over GF(2)."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import itemgetter, xor

from ...ir import Node
from ...ir.operations import GF256_MODULUS
from .executor import Piece
from .gf2 import remainder
from .moves import ZERO, Picks, picks_of, stride_of
from .polynomials import UNKNOWN, Atoms, Bits, Words, add, as_number, has_unknown

Value = Bits | Words | int | None
_DIGITS = bytes.maketrans(b"01", b"\0\1")


def _digits(number: int, count: int) -> bytes:
    return f"{number:0{count}b}".encode()[: -count - 1 : -1].translate(_DIGITS)


def _settled(bits: Bits) -> Bits | int:
    """Returns the bits as an integer if all are known."""
    return bits if bits[0] > 1 or max(bits) > 1 else as_number(bits)


@lru_cache(maxsize=4096)
def _word_picks(picks: Picks) -> list[int] | None:
    starts = picks[::64]
    whole = tuple(ZERO if at == ZERO else at // 64 * 64 + i for at in starts for i in range(64))
    return [at // 64 for at in starts] if whole == picks else None


def _words(value: Value, count: int) -> list[int] | None:
    if isinstance(value, Words):
        return [*value.lowest[:count], *[0] * (count - len(value.lowest))]
    return [0] * count if value == 0 else None


class BitDomain:
    def __init__(self) -> None:
        self.atoms = Atoms()

    def bits(self, value: Value, count: int) -> Bits:
        """Returns `count` bits of a value, which is cut off or extended with zeros."""
        if isinstance(value, Words):
            value = self.atoms.expand(value)
        if isinstance(value, list):
            return value if len(value) == count else value[:count] + [0] * (count - len(value))
        return [UNKNOWN] * count if value is None else list(_digits(value, count))

    def compact(self, bits: Bits) -> Value:
        return self.atoms.as_words(bits) or _settled(bits)

    def gather(self, pieces: Sequence[Piece], size: int) -> Value:
        if size % 8 == 0 and all(
            at % 8 == count % 8 == 0 and (isinstance(value, Words) or value == 0)
            for value, at, count in pieces
        ):
            parts = ((_words(v, (at + n) // 8) or [])[at // 8 :][: n // 8] for v, at, n in pieces)
            words = [word for part in parts for word in part]
            return Words(words + [0] * (size // 8 - len(words)))
        bits: Bits = []
        for value, at, count in pieces:
            if isinstance(value, int):
                value, at = value >> (8 * at), 0
            elif isinstance(value, Words):
                value, at = Words(value.lowest[at // 8 : (at + count + 7) // 8]), at % 8
            whole = value if isinstance(value, list) else self.bits(value, 8 * (at + count))
            bits += whole[8 * at : 8 * (at + count)]
        return _settled(bits + [0] * (8 * size - len(bits)))

    def apply(self, node: Node, args: list[Value]) -> Value:
        op, width = node.op, node.type.bits
        if op == "xor" and 0 in args:
            return args[1] if args[0] == 0 else args[0]
        if op == "and" and isinstance(args[0], int):
            args = args[::-1]
        if op == "and" and isinstance(mask := args[1], int):
            if mask in (0, node.type.ones):
                return args[0] if mask else 0
            pairs = zip(self.bits(args[0], width), _digits(mask, width), strict=True)
            return _settled([bit if kept else 0 for bit, kept in pairs])
        picks = picks_of(node, args)
        if isinstance(args[0], Words) or isinstance(args[-1], Words):
            words = self._on_words(node, args, picks)
            if words is not None:
                return words if any(words.lowest) else 0
        if picks is not None:
            moved = args if op in ("shuffle", "join") else args[:1]
            source = [bit for arg in moved for bit in self.bits(arg, stride_of(node))]
            return _settled(list(itemgetter(*picks)([*source, 0])))  # ZERO picks the last
        bits = self._on_bits(node, [self.bits(arg, width) for arg in args])
        return None if bits is None else _settled(bits)

    def _on_words(self, node: Node, args: list[Value], picks: Picks | None) -> Words | None:
        count = stride_of(node) // 64
        a, b = _words(args[0], count), _words(args[-1], count)
        if a is None or b is None:
            return None
        if node.op == "xor":
            return Words(add(a, b))
        if picks and (moved := _word_picks(picks)):
            source = [*a, *b, 0]
            return Words([source[at] for at in moved])
        if node.op != "clmul":
            return None
        result: list[int] = []
        for at in range(0, count, 2):
            product = self.word_product(Words([a[at + node.imm[0]]]), Words([b[at + node.imm[1]]]))
            if not isinstance(product, Words):
                return None
            result += product.lowest
        return Words(result)

    def word_product(self, x: Value, y: Value) -> Value:
        """Returns the carry-less product of two words."""
        atoms = self.atoms
        if isinstance(x, Words) and isinstance(y, Words) and all(map(atoms.are_factors, (x, y))):
            product = atoms.word_product(x, y)
            if product is not None:
                return product
        return _settled(atoms.convolution(self.bits(x, 64), self.bits(y, 64)))

    def _on_bits(self, node: Node, args: list[Bits]) -> Bits | None:
        a, b, width, times = args[0], args[-1], node.type.bits, self.atoms.product
        match node.op:
            case "xor":
                return add(a, b)
            case "and":
                return list(map(times, a, b))
            case "andnot":
                return [times(x ^ 1, y) for x, y in zip(a, b, strict=True)]
            case "or":
                return list(map(_either, a, b))
            case "select" if _is_bytewise(b):  # targets differ on any other mask
                return [
                    x if m == 0 else y if m == 1 else x ^ times(x ^ y, m)
                    for x, y, m in zip(*args, strict=True)
                ]
            case "clmul":
                i, j = 64 * node.imm[0], 64 * node.imm[1]
                pairs = ((a[at + i :][:64], b[at + j :][:64]) for at in range(0, width, 128))
                return [bit for x, y in pairs for bit in self.atoms.convolution(x, y)]
            case "lookup":
                lanes = ((a[at : at + 128], b[at : at + 128]) for at in range(0, width, 128))
                return [bit for table, picks in lanes for bit in self._looked_up(table, picks)]
            case "affine":
                return [bit for at in range(0, width, 8) for bit in self._affine(a, b, at)]
            case "mul_gf256":
                pairs = ((a[at : at + 8], b[at : at + 8]) for at in range(0, width, 8))
                products = (self.atoms.convolution(x, y) for x, y in pairs)
                return [bit for product in products for bit in remainder(product, GF256_MODULUS)]
            case "addc" | "subb" if len(args) == 2:
                return _sum(a, b, node.op == "subb")
            case "add" | "sub" | "mul" | "gt" | "eq":
                lane = node.imm[0]
                lanes = ((a[at : at + lane], b[at : at + lane]) for at in range(0, width, lane))
                return [bit for x, y in lanes for bit in self._in_lane(node.op, x, y)]
        return None

    def _affine(self, xs: Bits, matrices: Bits, at: int) -> Bits:
        """Returns the byte at this place, times the matrix in its word."""
        byte, top = xs[at : at + 8], at - at % 64 + 56
        rows = (matrices[top - 8 * i : top - 8 * i + 8] for i in range(8))
        return [reduce(xor, map(self.atoms.product, row, byte)) for row in rows]

    def _in_lane(self, op: str, xs: Bits, ys: Bits) -> Bits:
        if op == "eq":
            differences = set(add(xs, ys)) - {0}
            same = 0 if 1 in differences else UNKNOWN if differences else 1
            return [differences.pop() ^ 1 if len(differences) == 1 else same] * len(xs)
        if op == "gt":
            return [UNKNOWN if any(xs) else ys[-1]] * len(xs)
        return self._integer_product(xs, ys) if op == "mul" else _sum(xs, ys, op == "sub")

    def _integer_product(self, xs: Bits, ys: Bits) -> Bits:
        """A bit is the XOR of its column, if the lower columns together cannot reach it."""
        columns: list[list[tuple[int, int]]] = [[] for _ in xs]
        for i, x in enumerate(xs):
            for column, y in zip(columns[i:] if x else (), ys, strict=False):
                if y:
                    column.append((x, y))
        result, most = [], 0
        for place, column in enumerate(columns):
            bit = UNKNOWN if most >> place else 0
            for x, y in () if bit else column:
                bit ^= self.atoms.product(x, y)
            result.append(bit)
            most += len(column) << place
        return result

    def _looked_up(self, table: Bits, picks: Bits) -> Bits:
        """A table that is affine in its index is a sum of products with the index's bits."""
        entries = [table[at : at + 8] for at in range(0, 128, 8)]
        steps = [add(entries[1 << i], entries[0]) for i in range(4)]
        affine = not has_unknown(table) and all(
            entries[i] == add(entries[i & (i - 1)], steps[(i & -i).bit_length() - 1])
            for i in range(1, 16)
        )
        result: Bits = []
        for at in range(0, 128, 8):
            entry = entries[0]
            for step, bit in zip(steps, picks[at : at + 4], strict=True):
                if bit:
                    entry = [
                        e ^ self.atoms.product(s, bit) for e, s in zip(entry, step, strict=True)
                    ]
            result += entry if affine and not picks[at + 7] else [UNKNOWN] * 8
        return result


def _is_bytewise(mask: Bits) -> bool:
    return all(mask[i::8] == mask[::8] for i in range(1, 8)) and not has_unknown(mask)


def _either(x: int, y: int) -> int:
    if not x or not y or x == y:
        return x or y
    return 1 if 1 in (x, y) else UNKNOWN


def _sum(xs: Bits, ys: Bits, subtract: bool) -> Bits:
    """A carry is the majority of three bits, which is plain if two are equal or opposite."""
    result, carry = [], int(subtract)
    for x, given in zip(xs, ys, strict=True):
        y = given ^ subtract
        result.append(x ^ y ^ carry)
        for first, second, third in ((x, y, carry), (x, carry, y), (y, carry, x)):
            if (difference := first ^ second) <= 1:
                carry = third if difference else first
                break
        else:
            carry = UNKNOWN
    return result
