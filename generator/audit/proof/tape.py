"""This domain is for a linear map with many inputs and few outputs, such as a transposed FFT.

Running it only records its steps. They are then replayed backwards, which gives for each input bit
the set of output bits that it flips. The map may start by multiplying bits of two inputs; each such
product counts as an input.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from ...ir import Node
from ...ir.operations import evaluate
from .executor import Piece, Region, UnprovedError
from .moves import Picks, picks_of, stride_of
from .polynomials import Bits, add

Place = tuple[str, int]  # a bit of an input


class Linear(NamedTuple):
    step: int
    width: int
    support: int  # the bits that may be 1
    origin: Place | None = None  # of its lowest bit, if it is just a word of an input


@lru_cache(maxsize=4096)
def _users(picks: Picks, start: int, width: int) -> list[Any]:
    """Returns getters whose sum gives each bit of the operand at `start` the bits that copy it."""
    users: list[list[int]] = [[] for _ in range(width)]
    for place, pick in enumerate(picks):
        if 0 <= pick - start < width:
            users[pick - start].append(place)
    layers = range(max(map(len, users)))
    return [itemgetter(*(own[i] if own[i:] else len(picks) for own in users)) for i in layers]


class Tape:
    def __init__(self) -> None:
        self._steps: list[tuple[Any, ...]] = []

    def _record(self, width: int, support: int, *step: Any) -> Linear | int:
        if not support:
            return 0
        self._steps.append(step)
        return Linear(len(self._steps) - 1, width, support)

    def input(self, name: str, size: int, support: int) -> Region:
        self._steps.append(("input", (name, 0)))
        return Region(name, size, Linear(len(self._steps) - 1, 8 * size, support, (name, 0)))

    def gather(self, pieces: Sequence[Piece], size: int) -> Linear | int | None:
        parts, support, to = [], 0, 0
        for value, at, count in pieces:
            if isinstance(value, Linear):
                support |= ((value.support >> (8 * at)) & ((1 << (8 * count)) - 1)) << to
                parts.append((value, 8 * at, to, 8 * count))
            elif value is None or (value >> (8 * at)) & ((1 << (8 * count)) - 1):
                return None
            to += 8 * count
        result = self._record(8 * size, support, "gather", parts)
        if isinstance(result, Linear) and parts[0][3] == 8 * size and parts[0][0].origin:
            name, start = parts[0][0].origin
            return result._replace(origin=(name, start + parts[0][1]))
        return result

    def _sum(self, a: Linear | int, b: Linear | int) -> Linear | int | None:
        if isinstance(a, Linear) and isinstance(b, Linear):
            return self._record(a.width, a.support | b.support, "xor", a, b)
        return b if a == 0 else a if b == 0 else None

    def _masked(self, a: Linear, mask: int) -> Linear | int:
        support = a.support & mask
        return a if support == a.support else self._record(a.width, support, "mask", a, mask)

    def apply(self, node: Node, args: list[Any]) -> Linear | int | None:
        op, a, b, width = node.op, args[0], args[-1], node.type.bits
        if op == "and" and 0 in args:
            return 0
        if None in args:
            return None
        supports = [arg.support if isinstance(arg, Linear) else arg for arg in args]
        if op == "xor" or (op == "or" and not supports[0] & supports[1]):
            return self._sum(a, b)
        if op == "and" and isinstance(a, Linear) and isinstance(b, Linear):
            if not (a.origin and b.origin):
                return None
            return self._record(width, a.support & b.support, "product", a.origin, b.origin)
        if op == "and":
            return self._masked(a, b) if isinstance(b, int) else self._masked(b, a)
        if op == "andnot" and isinstance(a, int):
            return self._masked(b, node.type.ones ^ a)
        if op == "add" and a == b:
            return self.apply(node._replace(op="shl", imm=(node.imm[0], 1)), [a])
        picks = picks_of(node, args)
        moved = args if op in ("shuffle", "join") else args[:1]
        if picks is None or any(isinstance(arg, int) and arg for arg in moved):
            return None
        return self._record(width, evaluate(node, supports), "move", moved, picks, stride_of(node))

    def flips(self, output: Region, names: Bits) -> dict[tuple[Place, ...], int]:
        """Gives for each input bit, and each product of two, the names of the bits that it flips.

        `names` has a distinct bit for each bit of `output` that counts, and 0 for the others.
        """
        end = output.read(self, 0, output.size, output.size)
        if not isinstance(end, Linear):
            raise UnprovedError(f"{output.name} is not found to be linear")
        found: dict[tuple[Place, ...], int] = {}
        reach = {end.step: (end, names + [0] * (end.width - len(names)))}

        def flow(value: Linear, bits: Bits) -> None:
            known = reach.get(value.step)
            reach[value.step] = value, add(known[1], bits) if known else bits

        def note(value: Linear, bits: Bits, origins: Sequence[Place], start: int = 0) -> None:
            support = (value.support >> start) & ((1 << len(bits)) - 1)
            for i, bit in enumerate(bits):
                if bit and (support >> i) & 1:
                    key = tuple(sorted((name, at + start + i) for name, at in origins))
                    found[key] = found.get(key, 0) ^ bit

        for number in reversed(range(len(self._steps))):
            if number not in reach:
                continue
            (value, bits), (kind, *operands) = reach.pop(number), self._steps[number]
            if kind == "xor":
                flow(operands[0], bits)
                flow(operands[1], bits)
            elif kind == "mask":
                kept = f"{operands[1]:0{value.width}b}"[::-1]
                flow(operands[0], [b if k == "1" else 0 for b, k in zip(bits, kept, strict=True)])
            elif kind == "move":
                sources, picks, stride = operands
                for i, source in enumerate(sources):
                    for getter in _users(picks, i * stride, source.width) if source else ():
                        flow(source, list(getter([*bits, 0])))
            elif kind == "gather":
                for source, at, to, count in operands[0]:
                    part = bits[to : to + count]
                    if source.origin:
                        note(source, part, [source.origin], at)
                    else:
                        flow(source, [0] * at + part + [0] * (source.width - at - count))
            else:  # an input or a product, by their origins
                note(value, bits, operands)
        return {key: flipped for key, flipped in found.items() if flipped}
