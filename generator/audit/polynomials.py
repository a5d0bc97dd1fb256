"""Runs a kernel on unknown bits, so that each output bit is a polynomial over GF(2).

There are two sets of unknowns, a and b. A polynomial is an integer with a bit for each monomial:
bit i * row + j stands for a_i b_j, where a_0 = b_0 = 1. That holds every linear map of b and every
bilinear map of a and b, exactly. A kernel that leaves this class raises NotBilinearError.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..algebra.bitmatrix import ones
from ..ir import Address, Block, Call, Kernel, Loop, Node
from ..ir.operations import LANEWISE, evaluate

Bits = list[int]
_MOST_UNKNOWNS = 6  # in one lane of an operation that is worked out from its truth table


class NotBilinearError(Exception):
    pass


class View(NamedTuple):
    memory: Bits
    start: int = 0


def constant_bits(value: int, count: int) -> Bits:
    return [value >> i & 1 for i in range(count)]


def _number(bits: Bits) -> int | None:
    return None if max(bits) > 1 else sum(bit << i for i, bit in enumerate(bits))


class Polynomials:
    def __init__(self, a_count: int, b_count: int) -> None:
        self.row = b_count + 2
        self.a = [1 << self.row * (i + 1) for i in range(a_count)]
        self.b = [2 << j for j in range(b_count)]
        self.garbage = 2 << b_count  # one more unknown, for memory that was never written
        self._not_a = ~(sum(self.a) + 1)

    def _shifts(self, x: int) -> list[int] | None:
        """For a polynomial in a alone, how far each of its terms moves a polynomial in b."""
        return None if x & self._not_a else list(ones(x))

    def product(self, x: int, y: int) -> int:
        if x <= 1 or y <= 1 or x == y:
            return x if y == 1 or x == y else y if x == 1 else 0
        return self.convolution([x], [y])[0]

    def convolution(self, xs: Bits, ys: Bits) -> Bits:
        """The product of two polynomials whose coefficients are these."""
        result = [0] * (len(xs) + len(ys))
        for first, second in ((xs, ys), (ys, xs)):
            if max(first) <= 1:
                for i in ones(_number(first) or 0):
                    for j, y in enumerate(second, i):
                        result[j] ^= y
                return result
        if xs == ys:  # the cross terms of a square cancel
            result[: 2 * len(xs) : 2] = xs
            return result
        if max(ys) >> self.row:
            xs, ys = ys, xs
        terms = [self._shifts(x) for x in xs]
        if max(ys) >> self.row or None in terms:
            raise NotBilinearError
        for i, shifts in enumerate(terms):
            for shift in shifts or ():
                for j, y in enumerate(ys, i):
                    result[j] ^= y << shift
        return result

    def run(self, kernel: Kernel, args: Sequence[View | int | Bits]) -> None:
        frame = _Frame(self)
        for param, arg in zip(kernel.params, args, strict=True):
            if isinstance(arg, View):
                frame.views[param.id] = arg
            else:
                frame.values[param.id] = constant_bits(arg, 64) if isinstance(arg, int) else arg
        for local in kernel.locals:
            bits = [self.garbage] * 8 * (local.size or 0)
            if local.table:
                bits = [byte >> i & 1 for byte in local.table.data for i in range(8)]
            frame.views[local.id] = View(bits)
        frame.block(kernel.body)


def _affine(function: Callable[[Sequence[int]], int], args: Sequence[Bits], width: int) -> Bits:
    """A function of a few distinct unknown bits, if its truth table is affine in them."""
    unknowns = list(dict.fromkeys(bit for arg in args for bit in arg if bit > 1))
    if len(unknowns) > _MOST_UNKNOWNS:
        raise NotBilinearError
    table = []
    for case in range(1 << len(unknowns)):
        given = {0: 0, 1: 1} | {bit: case >> i & 1 for i, bit in enumerate(unknowns)}
        table.append(function([sum(given[b] << i for i, b in enumerate(arg)) for arg in args]))
        if table[case] != table[case & -case] ^ table[case & case - 1] ^ table[0]:
            raise NotBilinearError
    result = constant_bits(table[0], width)
    for i, unknown in enumerate(unknowns):
        for place in ones((table[1 << i] ^ table[0]) % (1 << width)):
            result[place] ^= unknown
    return result


def _shifted(op: str, lane: Bits, count: int) -> Bits:
    kept = len(lane) - count
    if op in ("shl", "rotl"):
        return (lane[kept:] if op == "rotl" else [0] * count) + lane[:kept]
    return lane[count:] + [lane[-1] if op == "sar" else 0] * count


class _Frame:
    def __init__(self, algebra: Polynomials) -> None:
        self.algebra = algebra
        self.values: dict[int, Bits] = {}
        self.views: dict[int, View] = {}

    def public(self, value: int) -> int:
        number = _number(self.values[value])
        if number is None:
            raise NotBilinearError
        return number

    def view(self, address: Address) -> View:
        memory, start = self.views[address.buffer.id]
        offset = (address.offset + (0 if address.via is None else self.public(address.via))) % 2**64
        if start + 8 * (offset + address.size) > len(memory):
            raise IndexError(f"an access outside {address.buffer.name}")
        return View(memory, start + 8 * offset)

    def block(self, block: Block) -> None:
        values = self.values
        for statement in block:
            if isinstance(statement, Loop):
                values.update({carry.id: values[carry.first] for carry in statement.carries})
                for counter in range(0, self.public(statement.stop), statement.stride):
                    values[statement.counter] = constant_bits(counter, 64)
                    self.block(statement.body)
                    values.update({carry.id: values[carry.next] for carry in statement.carries})
            elif isinstance(statement, Call):
                args = [values[a] if isinstance(a, int) else self.view(a) for a in statement.args]
                self.algebra.run(statement.callee, args)
            elif statement.address is None:
                values[statement.id] = self.operation(
                    statement, [values[a] for a in statement.args]
                )
            else:
                (memory, at), size = self.view(statement.address), 8 * statement.address.size
                if statement.op == "store":
                    memory[at : at + size] = values[statement.args[0]][:size]
                else:
                    bits, width = memory[at : at + size], statement.type.bits
                    splat = statement.op == "load_splat"
                    values[statement.id] = (
                        bits * (width // size) if splat else bits + [0] * (width - size)
                    )

    def operation(self, node: Node, args: list[Bits]) -> Bits:
        numbers = [number for arg in args if (number := _number(arg)) is not None]
        width, times = node.type.bits, self.algebra.product
        if len(numbers) == len(args):
            return constant_bits(evaluate(node, numbers), width)
        a, b = args[0], args[-1]
        match node.op:
            case "xor":
                return [x ^ y for x, y in zip(a, b, strict=True)]
            case "and":
                return list(map(times, a, b))
            case "or":
                return [x ^ y ^ times(x, y) for x, y in zip(a, b, strict=True)]
            case "andnot":
                return [y ^ times(x, y) for x, y in zip(a, b, strict=True)]
            case "select":  # the instruction looks at the top bit of each byte of the mask
                return [
                    x ^ times(x ^ y, b[i | 7])
                    for i, (x, y) in enumerate(zip(a, args[1], strict=True))
                ]
            case "resize" | "declassify":
                return (a + [0] * width)[:width]
            case "high":
                return a[128:]
            case "join":
                return a + b
            case "splat":
                return a[: node.imm[0]] * (width // node.imm[0])
            case "shuffle":
                source = a + b
                return [
                    0 if pick < 0 else source[8 * pick + i] for pick in node.imm for i in range(8)
                ]
            case "clmul":
                starts = [
                    (at + 64 * node.imm[0], at + 64 * node.imm[1]) for at in range(0, width, 128)
                ]
                pieces = (self.algebra.convolution(a[i : i + 64], b[j : j + 64]) for i, j in starts)
                return [bit for piece in pieces for bit in piece]
            case "lookup":
                pairs = ((a[at & ~127 :][:128], b[at : at + 8]) for at in range(0, width, 8))
                return [bit for table, pick in pairs for bit in _looked_up(table, pick)]
        if node.op not in LANEWISE:
            raise NotBilinearError
        lanes = (
            [arg[at : at + node.imm[0]] for arg in args] for at in range(0, width, node.imm[0])
        )
        return [bit for lane in lanes for bit in _lanewise(node, lane)]


def _looked_up(table: Bits, pick: Bits) -> Bits:
    known, entries = _number(pick), _number(table)
    if known is not None:
        return [0] * 8 if known > 127 else table[8 * (known & 15) :][:8]
    if entries is None:
        raise NotBilinearError
    return _affine(lambda v: 0 if v[0] > 127 else entries >> 8 * (v[0] & 15) & 255, [pick], 8)


def _lanewise(node: Node, args: list[Bits]) -> Bits:
    lane = node.imm[0]
    if len(args) == 1:
        return _shifted(node.op, args[0], node.imm[1])
    if node.op == "add" and args[0] == args[1]:
        return _shifted("shl", args[0], 1)
    if node.op == "gt" and not any(args[0]):
        return _shifted("sar", args[1], lane - 1)
    count = _number(args[1])
    if node.op in ("shlv", "shrv") and count is not None and count < lane:
        return _shifted(node.op[:3], args[0], count)
    return _affine(lambda v: LANEWISE[node.op](v[0], v[1], lane) % (1 << lane), args, lane)
