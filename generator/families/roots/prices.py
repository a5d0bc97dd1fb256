"""Cycles for the steps of root finding. The inner loops are priced from their IR, once each."""

from collections.abc import Callable
from functools import cached_property
from math import inf

from ...ir import Builder, Pointer
from ...kernels.field import Element, Form, Operations
from ...kernels.roots.bulky import BulkyMatrices, is_bulky
from ...kernels.roots.matrices import Matrices
from ...kernels.roots.sparse import SparseModulus
from ...passes.cost import Cost, estimate

_CALL = 25  # with the wait for the last call's results
_MOST_CHAINED_VALUES = 6  # registers that interleaved squarings may keep
# Bytes that a cycle brings from each level of the cache, by the largest matrix that stays there.
_BANDWIDTHS = ((32 << 10, 64), (384 << 10, 24), (16 << 20, 12), (1 << 62, 4))
_WIPED_BYTES = 16
_IN_REMAINDER = 0.8  # the share of a typical term's products that go to the remainder


class Prices:
    def __init__(self, operations: Operations, degree: int) -> None:
        self.operations, self.field, self.f = operations, operations.field, operations.field.lanes
        self.degree, self.blocks = degree, -(-degree // self.f.width)
        self.matrices = {
            name: BulkyMatrices(operations, name, degree)
            if is_bulky(operations)
            else Matrices(self.field, name, degree)
            for name in ("plain", "paired")
        }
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
        def step(a: Pointer, b: Pointer) -> Element:
            return self.f.accumulate(self.f.restore(a + 4096, Form.WIDE), matrices.term(a, b))

        return self._trial(step).throughput

    @cached_property
    def inverse(self) -> float:
        return estimate(self.operations.inv, self.field.target).latency

    @cached_property
    def _linear_map(self) -> float:
        """A long power of the Frobenius map on one element. All cost about the same."""
        longest = self.field.frobenius(1 << self.field.degree.bit_length() - 1)
        return estimate(longest, self.field.target).throughput + _CALL

    def conjugates(self, level: int) -> tuple[float, int]:
        """The cycles of gamma_level on a vector, and the `chains` that give them."""
        return self._conjugates[level]

    @cached_property
    def _conjugates(self) -> list[tuple[float, int]]:
        return [self._best_chains(level) for level in range(self.field.degree.bit_length())]

    def _best_chains(self, level: int) -> tuple[float, int]:
        options = [(self.degree * self._linear_map, 0)]
        if self.field.characteristic == 2 and not is_bulky(self.operations):
            most = max(1, _MOST_CHAINED_VALUES // self.f.count(Form.ELEMENT))
            for chains in range(1, most + 1 if self.field.inline else 2):
                turn = max(chains * self._sqr.throughput, self._sqr.latency * 0.6)
                options.append((-(-self.blocks // chains) * turn * (1 << level), chains))
        return min(options)

    def product(self, method: str, rows: int) -> float:
        """A vector times a matrix."""
        matrices = self.matrices[method]
        strip = -(-rows // matrices.group) * self._terms[method] + self._reduce.throughput + 4
        size = matrices.size(rows, self.degree)
        fetch = next(size / rate for limit, rate in _BANDWIDTHS if size <= limit)
        arithmetic = (self.blocks + matrices.paired) * strip + 2 * rows
        return max(arithmetic, fetch) + self._reduce.latency + _CALL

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

    def least_pairs(self, method: str) -> float:
        """How many pairs of a sparse modulus repay the product that they share."""
        gain = _IN_REMAINDER * (2 * self._terms["plain"] - self._terms["paired"] - 1)
        return (self._mul.throughput + 4) / gain if method == "paired" and gain > 0 else inf

    def sparse_square(self, modulus: SparseModulus) -> float:
        each = (
            self._sqr.throughput + self._reduce.latency / 2 + 8,
            self._terms["plain"] + 1,
            self._terms["paired"] + 2,
            self._mul.throughput + 4,
        )
        return _CALL + sum(count * price for count, price in zip(modulus.counts, each, strict=True))

    def gcd(self, method: str) -> float:
        steps, products = 2 * self.degree - 1, 1 + (method == "fraction-free")
        block = self._mul.throughput + (products - 1) * self._terms["plain"] + 4
        start = self._mul.latency + (method == "inverse") * (self.inverse + self._mul.latency)
        return steps * (start + (0.75 * self.blocks + 1) * block)
