"""In this domain, a value is some whole numbers side by side, each at its own place.

Places follow from bounds and not from an operation's lanes, so four sums that share one 64-bit
addition stay four numbers as long as none can carry into the next.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ...algebra.integers import trailing_zeros
from ...ir import Node
from ...ir.operations import pack_picks
from .executor import Piece
from .moves import moved_runs, picks_of, stride_of
from .numbers import Numbers, SmallNumber, constant

# Numbers that are not negative, each with its lowest bit's place. They rise, and do not overlap.
Fields = list[tuple[int, SmallNumber]]
Value = Fields | int | None
_Term = tuple[int, int, SmallNumber]  # a place, a factor and a number

_BITWISE: dict[str, Callable[..., Any]] = {
    "and": lambda a, b: a & b,
    "andnot": lambda a, b: ~a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
}


def _signed(a: Any, lane: int) -> Any:
    return a - ((a >> (lane - 1)) << lane)


# Those that only a table can follow: (a, b or a count, lane) to the result, before it is cut.
_TABULATED: dict[str, Callable[[Any, Any, int], Any]] = {
    "umin": lambda a, b, lane: np.minimum(a, b),
    "min": lambda a, b, lane: np.minimum(_signed(a, lane), _signed(b, lane)),
    "max": lambda a, b, lane: np.maximum(_signed(a, lane), _signed(b, lane)),
    "gt": lambda a, b, lane: np.where(_signed(a, lane) > _signed(b, lane), a * 0 - 1, 0),
    "eq": lambda a, b, lane: np.where(a == b, a * 0 - 1, 0),
    "sar": lambda a, n, lane: _signed(a, lane) >> n,
}


def _moved(fields: Fields, distance: int) -> Fields:
    return [(place + distance, n) for place, n in fields]


def _settled(fields: Fields) -> Value:
    return sum(n.low << place for place, n in fields) if all(n.known for _, n in fields) else fields


class IntegerDomain(Numbers):
    def _field(self, place: int, n: SmallNumber) -> Fields:
        """A table gives up the low bits that are always zero, so that it takes no more room."""
        if n.values is not None and not (every := int(np.bitwise_or.reduce(n.values))) & 1:
            spare = trailing_zeros(every)
            return [(place + spare, self.of_table(n.root, n.values >> spare))]
        return [(place, n)] if n.high else []

    def cut(self, value: Value, start: int, width: int) -> Fields:
        """Returns these bits of a value, from place 0 on."""
        if value is None:
            return [(0, self.unknown((1 << width) - 1))]
        if isinstance(value, int):
            parts = (
                (at, (value >> (start + at)) & ((1 << min(8, width - at)) - 1))
                for at in range(0, width, 8)
            )
            return [(at, constant(part)) for at, part in parts if part]
        found: Fields = []
        for place, n in value:
            if place >= start + width:
                break
            if place + n.high.bit_length() > start:
                if place < start:
                    place, n = start, self.split(n, start - place)[1]
                found += self._field(place - start, self.split(n, start + width - place)[0])
        return found

    def number(self, value: Value, start: int, width: int) -> SmallNumber:
        if isinstance(value, int):
            return constant((value >> start) & ((1 << width) - 1))
        fields = self.cut(value, start, width)
        if len(fields) == 1 and not fields[0][0]:
            return fields[0][1]
        return self.combine(*((1 << place, n) for place, n in fields))

    def gather(self, pieces: Sequence[Piece], size: int) -> Value:
        fields, to = [], 0
        for value, at, count in pieces:
            fields += _moved(self.cut(value, 8 * at, 8 * count), to)
            to += 8 * count
        return _settled(fields)

    def _sum(self, terms: Iterable[_Term], lane: int) -> Fields:
        """Adds modulo 2^lane. A term joins the sum below it if that can reach its place."""
        fields: Fields = []
        start, run = 0, constant(0)
        for place, factor, n in sorted(terms, key=lambda term: term[0]):
            if place >= lane:
                break
            if run.low < 0 or start + run.high.bit_length() > place or start == place:
                run = self.combine((1, run), (factor << (place - start), n))
            else:
                fields += self._field(start, run)
                start, run = place, n if factor == 1 else self.combine((factor, n))
        return fields + self._field(start, self.split(run, lane - start)[0])

    def apply(self, node: Node, args: list[Value]) -> Value:
        op, width = node.op, node.type.bits
        if op in ("addc", "subb") and len(args) == 2:
            return self.apply(node._replace(op=op[:3], imm=(64,)), args)
        if op in ("mul_low", "mul_high"):
            halves = self.split(self.multiply(*(self.number(arg, 0, 64) for arg in args)), 64)
            return _settled(self._field(0, halves[op == "mul_high"]))
        if op in _BITWISE:
            return _settled(self._bitwise(op, args[0], args[1], width))
        if op == "select" and isinstance(mask := args[2], int) and mask in (0, node.type.ones):
            return args[mask & 1]
        if op == "pack":
            return self._pack(node, args)
        picks = None if op == "sar" else picks_of(node, args)
        if picks is not None:
            stride = stride_of(node)
            runs = (
                (self.cut(args[at // stride], at % stride, n), to)
                for at, to, n in moved_runs(picks, stride)
            )
            return _settled([field for fields, to in runs for field in _moved(fields, to)])
        if op not in (*_TABULATED, "add", "sub", "mul", "madd", "umulhi", "umulwide", "dot_bytes"):
            return None
        lanes = ((self._in_lane(node, args, at), at) for at in range(0, width, node.imm[0]))
        return _settled([field for fields, at in lanes for field in _moved(fields, at)])

    def _in_lane(self, node: Node, args: list[Value], at: int) -> Fields:
        op, lane, half = node.op, node.imm[0], node.imm[0] // 2
        if op in ("add", "sub"):
            signs = zip(args, (1, 1 if op == "add" else -1), strict=True)
            return self._sum(((p, s, n) for v, s in signs for p, n in self.cut(v, at, lane)), lane)
        if op == "mul":
            xs, ys = (
                self._factor((v >> at) & ((1 << lane) - 1))
                if isinstance(v, int)
                else self.cut(v, at, lane)
                for v in args
            )
            pairs = ((p + q, x, y) for p, x in xs for q, y in ys if p + q < lane)
            return self._sum(((place, 1, self.multiply(x, y)) for place, x, y in pairs), lane)
        if op == "umulwide":
            return self._field(0, self.multiply(*(self.number(v, at, half) for v in args)))
        if op == "madd":
            a, b = ([self.number(v, at + i, half) for i in (0, half)] for v in args)
            if any(n.high >> (half - 1) for n in b + (a if lane == 32 else [])):
                return self.cut(None, 0, lane)  # it may be negative
            total = self.combine(*((1, self.multiply(x, y)) for x, y in zip(a, b, strict=True)))
            return self.cut(None, 0, lane) if total.high >> (lane - 1) else self._field(0, total)
        if op == "dot_bytes":
            a, b = ([self.number(v, at + i, 8) for i in range(0, 32, 8)] for v in args[1:])
            if any(n.high >> 7 for n in b):
                return self.cut(None, 0, lane)  # it may be negative
            terms = [self.number(args[0], at, lane), *map(self.multiply, a, b)]
            return self._sum(((0, 1, n) for n in terms), lane)
        if op == "sar":
            fields = self.cut(args[0], at, lane)
            if all(place + n.high.bit_length() < lane for place, n in fields):
                return self.cut(fields, node.imm[1], lane - node.imm[1])
        x = self.number(args[0], at, lane)
        y = self.number(args[1], at, lane) if args[1:] else constant(node.imm[1])
        if op == "umulhi":
            return self._field(0, self.split(self.multiply(x, y), lane)[1])
        rule, ones = _TABULATED[op], (1 << lane) - 1
        result = self.tabulate(lambda a, b: rule(a, b, lane) & ones, [x, y], 2 * ones)
        return self._field(0, result or self.unknown(ones))

    def _factor(self, value: int) -> Fields:
        """A constant may be several, with bytes of zero between them."""
        runs = re.finditer(rb"[^\0]+", value.to_bytes(8, "little"))
        return [(8 * run.start(), constant(int.from_bytes(run[0], "little"))) for run in runs]

    def _pack(self, node: Node, args: list[Value]) -> Value:
        lane, count, fields = node.imm[0], node.type.bits // node.imm[0], []
        for i, pick in enumerate(pack_picks(node.type, lane)):
            n = self.number(args[pick // 2 // count], pick // 2 % count * lane, lane)
            fits = n.high < (256 if lane == 16 else 2**15)
            narrow = n if fits else self.unknown((1 << (lane // 2)) - 1)
            fields += self._field(i * lane // 2, narrow)
        return _settled(fields)

    def _bitwise(self, op: str, a: Value, b: Value, width: int) -> Fields:
        xs, ys = self.cut(a, 0, width), self.cut(b, 0, width)
        if op == "and" and isinstance(b, int):
            return list(self._masked(xs, b))
        if op in ("and", "andnot") and isinstance(a, int):
            return list(self._masked(ys, a if op == "and" else ~a))
        groups: list[tuple[int, int, list[Fields]]] = []  # of fields that overlap
        tagged = [(place, side, n) for side, own in enumerate((xs, ys)) for place, n in own]
        for place, side, n in sorted(tagged, key=lambda field: field[0]):
            start, end, sides = (
                groups.pop() if groups and groups[-1][1] > place else (place, 0, [[], []])
            )
            sides[side].append((place, n))
            groups.append((start, max(end, place + n.high.bit_length()), sides))
        fields: Fields = []
        for start, end, (first, second) in groups:
            if first and second:
                ones = (1 << (end - start)) - 1
                pair = [self.number(side, start, end - start) for side in (first, second)]
                result = self.tabulate(_BITWISE[op], pair, ones)
                fields += self._field(start, result or self.unknown(ones))
            elif op != "and":
                fields += second if op == "andnot" else first + second
        return fields

    def _masked(self, fields: Fields, mask: int) -> Iterator[tuple[int, SmallNumber]]:
        for place, n in fields:
            ones = (1 << n.high.bit_length()) - 1
            own = (mask >> place) & ones
            if not own:
                continue
            first = trailing_zeros(own)
            if not (own + (1 << first)) & own:  # one run of ones
                run = self.cut([(0, n)], first, own.bit_length() - first)
                yield from _moved(run, place + first)
            else:
                result = self.tabulate(_BITWISE["and"], [n, constant(own)], ones)
                yield from self._field(place, result or self.unknown(own))
