"""Cycles for the steps of root finding. The inner loops are priced from their IR, once each."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from math import inf
from typing import NamedTuple

from ...algebra.integers import ceil_div
from ...fields import Element, Form, Operations
from ...ir import Builder, Kernel, Pointer
from ...passes.cost import Cost, estimate
from . import conjugates
from .bulky import BulkyMatrices
from .common import is_bulky
from .matrices import Matrices
from .sparse import SparseModulus

_CALL = 25  # with the wait for the last call's results
_MOST_CHAINED_VALUES = 6  # registers that interleaved squarings may keep
# Bytes that a cycle brings from each level of the cache, by the largest matrix that stays there.
_BANDWIDTHS = ((32 << 10, 64), (384 << 10, 24), (16 << 20, 12), (1 << 62, 4))
_UNHIDDEN = 0.15  # the share of that time which arithmetic does not hide
_WIPED_BYTES = 16
_MANY_TERMS = 1 << 16  # beside which the end of a sum costs nothing


class Conjugates(NamedTuple):
    cycles: float
    at_once: int  # elements
    kernel: Callable[[], Kernel]


def _fetch(size: int) -> float:
    return next(size / rate for limit, rate in _BANDWIDTHS if size <= limit)


class Prices:
    def __init__(self, operations: Operations, degree: int) -> None:
        self.operations, self.field, self.f = operations, operations.field, operations.field.lanes
        self.degree, self.blocks = degree, ceil_div(degree, self.f.width)
        self.matrices = {
            name: BulkyMatrices(operations, name)
            if is_bulky(self.field)
            else Matrices(self.field, name)
            for name in ("plain", "paired")
        }
        self._conjugates: dict[int, Conjugates] = {}
        self._terms = {name: self._term(matrices) for name, matrices in self.matrices.items()}
        f = self.f
        self._mul = self._trial(lambda a, b: f.mul(f.load(a), f.load(b)))
        self._sqr = self._trial(lambda a, _: f.sqr(f.load(a)))
        self._reduce = self._trial(lambda a, _: f.reduce(f.restore(a, Form.WIDE)))

    def _trial(self, rule: Callable[[Pointer, Pointer], Element]) -> Cost:
        k = Builder("trial", "an inner loop, for its price")
        self.f.save(k.output("r", None), rule(k.input("a", None), k.input("b", None)))
        return estimate(k.finish(), self.field.target)

    def _term(self, matrices: Matrices) -> float:
        def column(a: Pointer, b: Pointer) -> Element:
            return matrices.column_sums(a, b, a.offset.builder.index(_MANY_TERMS * matrices.group))

        return self._trial(column).throughput / _MANY_TERMS

    @cached_property
    def inverse(self) -> float:
        return estimate(self.operations.inv, self.field.target).latency

    @cached_property
    def _linear_map(self) -> float:
        """A long power of the Frobenius map on one element. All cost about the same."""
        longest = self.field.frobenius(max(1, self.field.degree - 1))
        return estimate(longest, self.field.target).throughput + _CALL

    @cached_property
    def _shuffles(self) -> float:
        """Any power of the Frobenius map on one batch."""
        assert conjugates.can_shuffle(self.field)
        kernel = conjugates.by_shuffles(self.field, 1)
        table = max(buffer.size or 0 for buffer in kernel.locals)
        return max(estimate(kernel, self.field.target).throughput, _fetch(2 * table) / 2)

    def conjugates(self, times: int) -> Conjugates:
        """The cheapest way to raise each coefficient to the power q^times."""
        if times not in self._conjugates:
            self._conjugates[times] = min(self._ways(times), key=lambda way: way.cycles)
        return self._conjugates[times]

    def _ways(self, times: int) -> Iterator[Conjugates]:
        field, f = self.field, self.f
        alone = partial(conjugates.one_by_one, field, times)
        yield Conjugates(self.degree * self._linear_map, 1, alone)
        if conjugates.can_shuffle(field):
            cycles = ceil_div(self.degree, conjugates.BATCH) * self._shuffles + _CALL
            shuffles = partial(conjugates.by_shuffles, field, times)
            yield Conjugates(cycles, conjugates.BATCH, shuffles)
        if field.characteristic == 2 and not is_bulky(field):
            most = max(1, _MOST_CHAINED_VALUES // f.count(Form.ELEMENT))
            for chains in range(1, most + 1 if field.inline else 2):
                turn = max(chains * self._sqr.throughput, self._sqr.latency * 0.6)
                squarings = partial(conjugates.by_squaring, field, times, chains)
                yield Conjugates(
                    ceil_div(self.blocks, chains) * turn * times, chains * f.width, squarings
                )

    def product(self, method: str, rows: int) -> float:
        """A vector times a matrix."""
        matrices = self.matrices[method]
        strip = ceil_div(rows, matrices.group) * self._terms[method] + self._reduce.throughput
        arithmetic = matrices.strips(self.degree) * (strip + 3 * matrices.group) + 2 * rows
        fetch = _fetch(matrices.size(rows, self.degree))
        return max(arithmetic, fetch) + fetch * _UNHIDDEN + self._reduce.latency + _CALL

    def matrix(self, method: str, rows: int) -> float:
        """Storing, sealing and wiping one, given its rows."""
        matrices = self.matrices[method]
        moved = 2 * matrices.size(rows, self.degree) / _WIPED_BYTES + rows * _CALL / 2
        return moved + matrices.paired * self.product(method, rows)

    @property
    def times_x(self) -> float:
        return self.blocks * self._mul.throughput + self._mul.latency

    @property
    def addition(self) -> float:
        return self.blocks * self.f.count(Form.ELEMENT) + _CALL / 2

    def multiplier(self, method: str) -> float:
        """Making the matrix of the product by a polynomial."""
        return self.degree * self.times_x + self.matrix(method, self.degree)

    def dots(self, count: int, products: float) -> float:
        each = (self._terms["plain"] + self._mul.throughput) / 2 / self.f.width
        return count * (self._mul.latency + 2 * _CALL) + products * each

    @property
    def squares(self) -> float:
        return self.blocks * (self._sqr.throughput + 2) + self._sqr.latency

    @property
    def _shared(self) -> float:
        """One block of the products that pairs share, with its two stores."""
        return self._mul.throughput + 5 * self.f.count(Form.ELEMENT)

    def least_pairs(self, method: str) -> float:
        """How many pairs of a sparse modulus repay the product that they share."""
        gain = 2 * self._terms["plain"] - self._terms["paired"] - 1
        return self._shared / gain if method == "paired" and gain > 0 else inf

    def sparse_square(self, modulus: SparseModulus) -> float:
        each = (
            self._sqr.throughput + self._reduce.latency / 2 + 8,
            self._terms["plain"] + 1,
            self._terms["paired"] + 2,
            self._shared,
        )
        return _CALL + sum(count * price for count, price in zip(modulus.counts, each, strict=True))

    def gcd(self, method: str) -> float:
        mul, term, scales = self._mul, self._terms["plain"], method == "fraction-free"
        moves = 3 * self.f.count(Form.ELEMENT)
        quotient = 2 * mul.latency if scales else self.inverse + 3 * mul.latency
        divided = (self.blocks + 1) / 2 * (mul.throughput + (1 + scales) * term + moves)
        others = (self.blocks + 2) / 4 * (scales * mul.throughput + moves)
        return self.degree * (quotient + 2 * _CALL + divided + others)
