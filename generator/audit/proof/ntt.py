"""Proves the NTT and its inverse up to some size, from the contracts of the kernels that they call.

The *nodes* of a binary tree stand for moduli. Node 1 is X^n - 1, and the children 2b and 2b + 1 of
X^(2h) - r^2 are X^h - r and X^h + r. So node n + i is X - w^j, where j is i with its bits reversed.
Each item of the array is kept as a multiple of one coefficient of f modulo some node. A butterfly
with the twiddle r takes two such of one node to two of its children, and its transpose with the
twiddle 1 / r takes those back, doubled. Twiddles are known numbers, so they are simply computed.
"""

import random
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ...contracts import Ntt, NttLevel, NttPass, NttScaling, NttTiles
from ...ir import Node
from .butterflies import Items, butterflies, in_order, levels_of_pass
from .claims import Claim, ContractError, Sample, Subject
from .executor import Executor, Piece, Program, Region, UnprovedError, View, WrongError

_LONGEST = 64 * 1024  # bytes of the largest array that is proved
_SAMPLED_POINTS = 8


class _Twiddle(NamedTuple):
    """These are the bytes of a valid item, which is that number."""

    number: int


class _Coefficient(NamedTuple):
    """This is `factor` times item `place` of the coefficients of f modulo a node."""

    node: int
    place: int
    factor: int = 1


def _reversed(number: int, bits: int) -> int:
    return int(f"{number:0{bits}b}"[::-1], 2)


class _Residues:
    """The items of one array, as multiples of coefficients."""

    def __init__(self, p: int, w: int, levels: int, per_element: int) -> None:
        self.p, self._count = p, per_element << levels
        powers = [1]
        while len(powers) < 1 << levels:
            powers.append(powers[-1] * w % p)
        # The r of each node but the last level's.
        self._roots = [0] + [
            powers[_reversed(b, level) << (levels - level - 1)]
            for level in range(levels)
            for b in range(1 << level)
        ]
        self.coefficients: list[Any] = [_Coefficient(1, place) for place in range(self._count)]
        self.values: list[Any] = [
            _Coefficient((1 << levels) + i // per_element, i % per_element)
            for i in range(self._count)
        ]

    def scaled(self, x: _Coefficient, c: int) -> _Coefficient:
        return _Coefficient(x.node, x.place, x.factor * c % self.p)

    def butterfly(self, inverse: bool, z: int, u: Any, v: Any) -> tuple[Any, Any]:
        (child, place, factor), node = u, u.node >> 1 if inverse else u.node
        half = self._count >> node.bit_length()
        if 0 < node < len(self._roots):
            root, twice = self._roots[node], 2 * factor % self.p
            if not inverse and z == root and v == (node, place + half, factor):
                return _Coefficient(2 * node, place, factor), _Coefficient(
                    2 * node + 1, place, factor
                )
            if (
                inverse
                and z * root % self.p == 1
                and (child, v) == (2 * node, (child + 1, place, factor))
            ):
                return _Coefficient(node, place, twice), _Coefficient(node, place + half, twice)
        raise UnprovedError("a butterfly does not fit the tree of moduli")

    def expect(self, found: list[Any], inverse: bool) -> None:
        if found != (self.coefficients if inverse else self.values):
            raise UnprovedError("it does not end at the other side of the tree of moduli")


class _Numbers:
    """The items of one array, as numbers. That can only show a transform wrong."""

    def __init__(self, p: int, w: int, levels: int, per_element: int, sample: int) -> None:
        self.p, self._w, self._levels, self._step = p, w, levels, per_element
        self._random = random.Random(sample)
        self.coefficients = [self._random.randrange(p) for _ in range(per_element << levels)]
        self.values = self.coefficients

    def scaled(self, x: int, c: int) -> int:
        return x * c % self.p

    def butterfly(self, inverse: bool, z: int, u: int, v: int) -> tuple[int, int]:
        if inverse:
            return (u + v) % self.p, z * (u - v) % self.p
        return (u + z * v) % self.p, (u - z * v) % self.p

    def expect(self, found: list[int], inverse: bool) -> None:
        f, values = (found, self.values) if inverse else (self.coefficients, found)
        for _ in range(_SAMPLED_POINTS):
            at, value = self._random.randrange(len(values)), 0
            point = pow(self._w, _reversed(at // self._step, self._levels), self.p)
            for c in f[at % self._step :: self._step][::-1]:
                value = (value * point + c) % self.p
            if value != values[at]:
                raise WrongError(f"it is wrong for log_size = {self._levels}")


class _Calls:
    """The array is `held` apart from memory here, and only proved kernels may touch it."""

    def __init__(self, items: Items, rules: _Residues | _Numbers, inverse: bool) -> None:
        self.items, self.rules, self._size = items, rules, items.held.stride
        self.inverse = inverse
        self.held: list[Any] = list(rules.values if inverse else rules.coefficients)
        self.array, self._constant = Region("a", 0), cache(items.held.layout.constant)

    def apply(self, node: Node, args: list[Any]) -> None:
        return None

    def gather(self, pieces: Sequence[Piece], size: int) -> None:
        return None

    def _twiddles(self, executor: Executor, view: View, count: int) -> list[int]:
        numbers, used = [], self.items.held.layout.size
        for at in range(0, count * self._size, self._size):
            value = executor.load(View(view.memory, view.start + at), used, used)
            number = self._constant(value) if isinstance(value, int) else None
            if number is None and not isinstance(value, _Twiddle):
                raise UnprovedError("a twiddle is not found to be an element of GF(p)")
            numbers.append(value.number if number is None else number)
        return numbers

    def _span(self, view: View, count: int) -> slice:
        if view.memory is not self.array or not isinstance(view.start, int):
            raise UnprovedError("it has butterflies outside the array")
        start, rest = divmod(view.start % 2**64, self._size)
        if start + count > len(self.held):
            raise WrongError("it goes outside the array")
        _require(not rest)
        return slice(start, start + count)

    def _butterflies(self, xs: list[Any], zs: list[int], half: int, inverse: bool) -> list[Any]:
        return butterflies(partial(self.rules.butterfly, inverse), xs, zs, half)

    def _pass(self, executor: Executor, contract: NttPass, args: Sequence[Any]) -> None:
        a, twiddles, blocks, *given = args
        eighth, p = (1 if contract.is_last else given[0]) * self.items.per_element, self.rules.p
        _require((blocks if contract.is_last else eighth) % contract.group == 0 and eighth > 0)
        rows = [[1] * blocks] * 7
        if pitch := contract.pitch * self._size:
            places = (View(twiddles.memory, twiddles.start + j * pitch) for j in range(7))
            rows = [self._twiddles(executor, place, blocks) for place in places]
        span = self._span(a, 8 * blocks * eighth)
        starts = range(span.start, span.stop, 8 * eighth)
        for start, zs in zip(starts, zip(*rows, strict=True), strict=True):
            if any(z != pow(zs[0], j, p) for j, z in enumerate(zs, 1)):
                raise UnprovedError("the twiddles of a block are not the powers of one")
            xs = self.held[start : start + 8 * eighth]
            for half, own in levels_of_pass(contract, zs[0]):
                xs = self._butterflies(xs, own, half * eighth, contract.inverse)
            self.held[start : start + 8 * eighth] = xs

    def _scale(self, executor: Executor, r: View, c: View, a: View, count: int) -> None:
        (factor,) = self._twiddles(executor, c, 1)
        if r.memory is self.array:
            span = self._span(r, count)
            _require(span == self._span(a, count))
            self.held[span] = [self.rules.scaled(x, factor) for x in self.held[span]]
            return
        distance = (r.start + a.start * -1) % 2**64  # type: ignore[operator]
        _require(
            r.memory is not a.memory or not 0 < min(distance, 2**64 - distance) < count * self._size
        )
        used = self.items.held.layout.size
        for i, z in enumerate(self._twiddles(executor, a, count)):
            product = _Twiddle(z * factor % self.rules.p)
            executor.store(View(r.memory, r.start + i * self._size), used, product, used)

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.lemma(name)
        if not isinstance(contract, NttScaling | NttLevel | NttTiles | NttPass):
            return False
        _require(getattr(contract, "is_whole", False) == self.items.is_whole)
        _require(all(isinstance(arg, View | int) for arg in args))
        if isinstance(contract, NttScaling):
            _require(args[3] % contract.group == 0)
            self._scale(executor, *args)
            return True
        if isinstance(contract, NttPass):
            self._pass(executor, contract, args)
            return True
        a, twiddles, blocks, *given = args
        half = (
            contract.half if isinstance(contract, NttTiles) else given[0]
        ) * self.items.per_element
        span = self._span(a, 2 * blocks * half)
        xs = self.held[span]
        if isinstance(contract, NttLevel):
            _require(half % contract.group == 0 and half > 0)
            zs = self._twiddles(executor, twiddles, blocks) if contract.twisted else [1] * blocks
            inverse = contract.inverse if contract.twisted else self.inverse
            self.held[span] = self._butterflies(xs, zs, half, inverse)
            return True
        tile = len(contract.before)
        _require(len(xs) % tile == 0)
        starts, zs = range(0, len(xs), tile), self._twiddles(executor, twiddles, blocks)
        xs = [x for at in starts for x in in_order(xs[at : at + tile], contract.before)]
        xs = self._butterflies(xs, zs, half, contract.inverse)
        self.held[span] = [xs[at + place] for at in starts for place in contract.after]
        return True


def _require(condition: bool) -> None:
    if not condition:
        raise UnprovedError("it calls a kernel with arguments that its contract does not cover")


def ntt_claim(subject: Subject, contract: Ntt) -> Claim:
    subject.require("ntt", (contract.most_levels, contract.generator))
    name, p = subject.model.name, contract.field.characteristic
    if contract.inverse != (name == "inverse_ntt"):
        raise ContractError(f"its contract is not that of {name}")
    items = Items.of(subject, contract.field, contract.is_whole)
    fitting = _LONGEST // (items.per_element * items.held.stride)
    most = min(contract.most_levels, fitting.bit_length() - 1)

    def prove(program: Program, sample: Sample) -> None:
        for levels in range(most + 1):
            shape = p, pow(contract.generator, (p - 1) >> levels, p), levels, items.per_element
            rules = _Residues(*shape) if sample is None else _Numbers(*shape, sample)
            domain = _Calls(items, rules, contract.inverse)
            result = Executor(program, domain).run(name, [View(domain.array), levels])
            if result != 0:
                raise (WrongError if isinstance(result, int) else UnprovedError)(
                    "it does not give 0"
                )
            rules.expect(domain.held, contract.inverse)

    what = "inverse transform" if contract.inverse else "transform"
    return Claim(f"the {what}, for sizes up to 2^{most}", prove, "kernel", items)
