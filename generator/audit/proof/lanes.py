"""In this domain, a value is some exact numbers side by side, each modulo 2 to its own width.

A sum or a low product never asks whether a lane wraps. That is decided when something reads the
lane as a number, by which time a difference that was negative on the way may be positive again.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...algebra.integers import trailing_zeros
from ...ir import W64, Node
from ...ir.operations import CHAINED
from ...ir.program import as_signed
from .exact import ExactNumbers, Number, Pair, Whole, form_of, samples_of
from .executor import Piece
from .moves import moved_runs, picks_of, stride_of

_BITWISE = ("and", "andnot", "or", "xor")


class Lane(NamedTuple):
    """The `width` bits from `place` on are the lowest of the number."""

    place: int
    width: int
    number: Whole


Value = list[Lane] | int | None  # lanes rise and do not overlap, and other bits are zero


def lane(place: int, width: int, n: Whole) -> list[Lane]:
    """Returns that lane, without the top bits that are always zero."""
    if isinstance(n, int):
        n &= (1 << width) - 1
        return [Lane(place, n.bit_length(), n)] if n else []
    if n.low >= 0:
        width = min(width, n.high.bit_length())
    return [Lane(place, width, n)] if width else []


def _is_upper_half(word: Value) -> bool:
    return isinstance(word, list) and all(one.place >= 32 for one in word)


def _moved(lanes: Sequence[Lane], distance: int) -> list[Lane]:
    return [Lane(place + distance, width, n) for place, width, n in lanes]


def _settled(lanes: list[Lane]) -> Value:
    total = 0
    for place, _, n in lanes:
        if not isinstance(n, int):
            return lanes
        total += n << place
    return total


class LaneDomain(ExactNumbers):
    signed_sums = False  # whether long numbers may be negative, and wrap when multiplied
    signed_factors = False  # whether `madd52_low` gets signed numbers, and so works modulo 2^52

    def __init__(self) -> None:
        super().__init__()
        self._link: tuple[object, Whole] = None, 0  # what the first of a pair of operations made
        self._spoilt: set[Whole] = set()  # unknowns that stand for the 12 bits above such a result
        self._products: dict[frozenset[Pair], list[tuple[object, Whole]]] = {}  # by their samples

    # Parts of values.

    def cut(self, value: Value, start: int, width: int) -> list[Lane]:
        """Returns these bits of a value, from place 0 on."""
        if value is None:
            return [Lane(0, width, self.unknown(0, (1 << width) - 1))]
        if isinstance(value, int):
            return lane(0, width, value >> start)
        found: list[Lane] = []
        for place, own, n in value:
            if place >= start + width:
                break
            if place >= start:
                found += lane(place - start, min(own, start + width - place), n)
            elif place + own > start:
                exact = n.splits[own][0] if isinstance(n, Number) and own in n.splits else n
                top = self.split(exact, start - place)[1]
                found += lane(0, min(place + own - start, width), top)
        return found

    def wrapped(self, value: Value, start: int, width: int) -> Whole:
        """Returns a number that equals these bits modulo 2^width."""
        if isinstance(value, int):
            return as_signed(value >> start, width)
        is_alone = value and len(value) == 1 and value[0][:2] == (start, width)
        lanes = value if value and is_alone else self.cut(value, start, width)
        if is_alone or (len(lanes) == 1 and lanes[0][:2] == (0, width)):
            return lanes[0].number
        return self.combine(
            (1 << place, n if place + own == width else self.unsigned(n, own))
            for place, own, n in lanes
        )

    def natural(self, value: Value, start: int, width: int) -> Whole:
        """Returns these bits as an unsigned number."""
        lanes = self.cut(value, start, width)
        return self.combine([(1 << place, self.unsigned(n, own)) for place, own, n in lanes])

    def integer(self, value: Value, start: int, width: int) -> Whole:
        """Returns these bits as a signed number."""
        return self.signed(self.wrapped(value, start, width), width)

    def gather(self, pieces: Sequence[Piece], size: int) -> Value:
        if all(value is None for value, _, _ in pieces):
            return None
        lanes, to = [], 0
        for value, at, count in pieces:
            lanes += _moved(self.cut(value, 8 * at, 8 * count), to)
            to += 8 * count
        return _settled(lanes)

    # Operations.

    def apply(self, node: Node, args: list[Any]) -> Value:
        op, bits = node.op, node.type.bits
        if op in _BITWISE:
            return self.bitwise(op, args[0], args[1], bits)
        if op == "select":
            if (chosen := self._select(args[0], args[1], args[2], bits)) is not None:
                return chosen
            kept = self.bitwise("andnot", args[2], args[0], bits)
            return self.bitwise("or", kept, self.bitwise("and", args[1], args[2], bits), bits)
        if None in args:
            return None
        if op in CHAINED:
            return _settled(lane(0, 64, self._chained(op, args)))
        if op != "sar" and (picks := picks_of(node, args)) is not None:
            stride = stride_of(node)
            runs = (
                (self.cut(args[at // stride], at % stride, count), to)
                for at, to, count in moved_runs(picks, stride)
            )
            return _settled([one for lanes, to in runs for one in _moved(lanes, to)])
        if not node.imm:
            return None
        if self.signed_factors and (op == "madd52_low" or self._adds_spoilt(node, args)):
            return [one for at in range(0, bits, 64) for one in self._modulo_2_52(op, args, at)]
        lanes, width = [], node.imm[0]
        for at, *own in zip(
            range(0, bits, width), *(self._by_lane(a, bits, width) for a in args), strict=True
        ):
            n = self._in_lane(node, own, width)
            if n is None:
                return None
            lanes += lane(at, width, self.corrected(n, width))
        return _settled(lanes)

    def _by_lane(self, value: list[Lane] | int, bits: int, width: int) -> Sequence[Value]:
        """Returns a value for each `width` bits."""
        if isinstance(value, int):
            return [(value >> at) & ((1 << width) - 1) for at in range(0, bits, width)]
        parts: list[list[Lane]] = [[] for _ in range(0, bits, width)]
        for place, own, n in value:
            if place % width + own > width:
                return [self.cut(value, at, width) for at in range(0, bits, width)]
            parts[place // width].append(Lane(place % width, own, n))
        return parts

    def _adds_spoilt(self, node: Node, args: list[Value]) -> bool:
        if node.op not in ("add", "sub") or node.imm != (64,):
            return False
        return any(one.number in self._spoilt for a in args if isinstance(a, list) for one in a)

    def _modulo_2_52(self, op: str, args: list[Value], at: int) -> list[Lane]:
        """Follows the low 52 bits of a lane, which depend on no others, and forgets the rest."""
        first, *others = (self.wrapped(arg, at, 52) for arg in args)
        term = self.multiply(*others) if op == "madd52_low" else others[0]
        self._spoilt.add(above := self.unknown(0, 2**12 - 1))
        total = self.combine([(1, first), (-1 if op == "sub" else 1, term)])
        return [*lane(at, 52, total), Lane(at + 52, 12, above)]

    def corrected(self, n: Whole, width: int) -> Whole:
        """Returns the number to go on with, for a lane that an operation has just made."""
        return n

    def _in_lane(self, node: Node, args: list[Value], width: int) -> Whole | None:
        match op := node.op:
            case "add" | "sub":
                a, b = self.wrapped(args[0], 0, width), self.wrapped(args[1], 0, width)
                return self.combine([(1, a), (1 if op == "add" else -1, b)])
            case "mul":
                multiply = self._shared_product if node.type == W64 else self.multiply
                return multiply(*(self.wrapped(arg, 0, width) for arg in args))
            case "mulwide":
                return self.multiply(*(self.integer(arg, 0, 32) for arg in args))
            case "umulwide":
                return self._shared_product(*(self.natural(arg, 0, 32) for arg in args))
            case "mulhi" | "umulhi":
                read = self.integer if op == "mulhi" else self.natural
                whole = self._shared_product(*(read(arg, 0, width) for arg in args))
                return self.split(whole, width)[1]
            case "madd52_low" | "madd52_high":
                whole = self._shared_product(*(self.natural(arg, 0, 52) for arg in args[1:]))
                half = self.split(whole, 52)[op == "madd52_high"]
                return self.combine([(1, self.wrapped(args[0], 0, 64)), (1, half)])
            case "sar" if self.signed_factors and node.imm == (64, 32) and _is_upper_half(args[0]):
                return self.integer(args[0], 32, 32)
            case "sar":
                return self.split(self.integer(args[0], 0, width), node.imm[1])[1]
            case "gt" | "min" | "max" | "umin":
                read = self.natural if op == "umin" else self.integer
                a, b = (read(arg, 0, width) for arg in args)
                a_is_greater = self.split(self.combine([(1, b), (-1, a)]), width)[1]  # -1 or 0
                if op == "gt":
                    return a_is_greater
                return self._by_mask(a_is_greater, *((b, a) if op == "max" else (a, b)))
        return None

    def _shared_product(self, a: Whole, b: Whole) -> Whole:
        """Returns one number for the two halves of a product, whichever is asked for first."""
        if isinstance(a, int) and isinstance(b, int):
            return a * b
        known = self._products.setdefault(frozenset(map(samples_of, (a, b))), [])
        forms = form_of(a), form_of(b)
        for factors, product in known:
            if factors in (forms, forms[::-1]):
                return product
        known.append((forms, self.multiply(a, b)))
        return known[-1][1]

    def _by_mask(self, mask: Whole, if_zero: Whole, otherwise: Whole) -> Whole | None:
        if isinstance(mask, int):
            return otherwise if mask else if_zero
        if two := self.two_values(mask):
            return self.choose(two[0], *(otherwise if value else if_zero for value in two[1:]))
        return None

    def _top_word(self, value: Value, start: int, width: int) -> Whole:
        """Reads the end of a chain as unsigned, unless it has the sign of a longer number."""
        n = self.wrapped(value, start, width)
        is_signed = isinstance(n, Number) and n.low < 0 and self.tighten(n)[0] < 0
        return n if is_signed or self.signed_sums else self.natural(value, start, width)

    def _chained(self, op: str, args: list[Value]) -> Whole:
        is_product, sign = op in ("mul_high", "mul_low"), 1 if op in ("carry", "addc") else -1
        if op == "if_carry":
            words = (self.natural(arg, 0, 64) for arg in args[:2])
            chosen = self._by_mask(self.natural(args[2], 0, 64), *words)
            return self.unknown(0, 2**64 - 1) if chosen is None else chosen
        is_first, key = op in ("mul_high", "carry", "borrow"), (is_product, sign, args)
        if not is_first and self._link[0] == key:
            return self._link[1]
        read = self.natural if is_first else self._top_word if len(args) == 3 else self.wrapped
        first, *others = (read(arg, 0, 64) for arg in args)
        if is_product:
            whole = self._shared_product(first, others[0])
        else:
            whole = self.combine([(1, first), *((sign, n) for n in others)])
        if not is_first:
            return whole
        self._link, quotient = (key, whole), self.split(whole, 64)[1]
        return self.combine([(-1, quotient)]) if op == "borrow" else quotient

    # Operations on bits.

    def _select(self, a: Value, b: Value, mask: Value, bits: int) -> Value:
        """Chooses lane by lane, if each lane of the mask is all ones or zeros, or by a carry."""
        if not isinstance(mask, list):
            return None
        lanes, done = [], 0
        for place, width, n in [*mask, Lane(bits, 0, -1)]:
            lanes += _moved(self.cut(a, done, place - done), done) if place > done else []
            done = place + width
            if isinstance(n, int) and (n + 1) % (1 << width) == 0:
                lanes += _moved(self.cut(b, place, width), place) if width else []
                continue
            two = self.two_values(n)
            if not two or {value % (1 << width) for value in two[1:]} != {0, (1 << width) - 1}:
                return None
            sides = (self.natural(b if v % (1 << width) else a, place, width) for v in two[1:])
            lanes += lane(place, width, self.choose(two[0], *sides))
        return _settled(lanes)

    def bitwise(self, op: str, a: Value, b: Value, bits: int) -> Value:
        if op == "andnot":
            return self.bitwise("and", self.bitwise("xor", a, (1 << bits) - 1, bits), b, bits)
        if op == "xor" and a is not None and a == b:
            return 0
        if isinstance(a, int):
            a, b = b, a
        if isinstance(b, int):
            if b in (0, (1 << bits) - 1) and not (op == "xor" and b):
                return a if (op == "and") == bool(b) else b
            return a and _settled(self._with_constant(op, self.cut(a, 0, bits), b, bits))
        if not (isinstance(a, list) and isinstance(b, list)):
            return None
        edges = sorted({edge for place, width, _ in a + b for edge in (place, place + width)})
        return _settled([one for span in pairwise(edges) for one in self._both(op, a, b, *span)])

    def _both(self, op: str, a: Value, b: Value, start: int, stop: int) -> list[Lane]:
        """Combines the bits between two edges, where each value has one lane at most."""
        width = stop - start
        xs, ys = self.cut(a, start, width), self.cut(b, start, width)
        if not (xs and ys):
            return [] if op == "and" else _moved(xs + ys, start)
        for mask, other in ((xs[0].number, ys), (ys[0].number, xs)):
            if isinstance(mask, int):
                return _moved(self._with_constant(op, other, mask, width), start)
            if two := self.two_values(mask):
                ways = (self._with_constant(op, other, v % (1 << width), width) for v in two[1:])
                chosen = self.choose(two[0], *(self.natural(way, 0, width) for way in ways))
                return lane(start, width, chosen)
        return _moved(self.cut(None, 0, width), start)

    def _with_constant(self, op: str, lanes: list[Lane], constant: int, bits: int) -> list[Lane]:
        result: list[Lane] = []
        done = 0
        for place, width, n in [*lanes, Lane(bits, 0, 0)]:
            if op != "and":
                result += lane(done, place - done, constant >> done)
            own, done = (constant >> place) % (1 << width), place + width
            two = self.two_values(n) if op == "and" else None
            is_mask = two and {value % (1 << width) for value in two[1:]} == {0, (1 << width) - 1}
            if two and is_mask and width > 1 and any(value & own != value for value in two[1:]):
                result += lane(place, width, self.choose(two[0], two[1] & own, two[2] & own))
                continue
            if op == "xor" and 2 * own == 1 << width:
                result += lane(place, width, self.combine([(1, n)], own))
                continue
            for start, length, is_set in _runs(own, width):
                if op == "or" and is_set:
                    result += lane(place + start, length, -1)
                elif op != "and" or is_set:
                    part = self.split(n, start)[1] if start else n
                    flipped = self.combine([(-1, part)], -1) if op == "xor" and is_set else part
                    result += lane(place + start, length, flipped)
        return result


def _runs(constant: int, width: int) -> Iterator[tuple[int, int, bool]]:
    """Yields the start and the length of each run of equal bits, and whether they are set."""
    start = 0
    while start < width:
        is_set = bool((constant >> start) & 1)
        length = trailing_zeros(((~constant if is_set else constant) | (1 << width)) >> start)
        yield start, length, is_set
        start += length


def decision_of(value: object) -> int:
    """Returns the latest carry by which some lane of a value was chosen, or 0."""
    if not isinstance(value, list):
        return 0
    return max((n.decision for _, _, n in value if isinstance(n, Number)), default=0)
