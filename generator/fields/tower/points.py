"""Polynomials over GF(256), held as their values at as many points as a product needs.

So nothing is prepared, and an unreduced product is one GF2P8MULB for each register. The work is in
the reduction: one matrix interpolates, reduces and evaluates again.
"""

from collections.abc import Sequence

from ...algebra import bitmatrix
from ...algebra.integers import ceil_div, round_up
from ...algebra.tower import GF256, PointTower
from ...ir import Carried, Index, Pointer, Table
from ...ir.operations import affine_matrix
from ...targets import Target
from ..protocol import Prepared, Reduced, Wide
from .base import TowerArithmetic

_GROUP = 4  # the bytes that a load can broadcast without a shuffle


def _turned(place: int, turn: int) -> int:
    """Returns the place that is `turn` bytes further round the same group."""
    return place - place % _GROUP + (place + turn) % _GROUP


class PointArithmetic(TowerArithmetic):
    tower: PointTower
    method = "GF2P8MULB multiplies the values at each point, and a matrix reduces them."
    matrix_squarings = 1

    def __init__(self, tower: PointTower, target: Target) -> None:
        self.tower, self.algebra = tower, tower.field
        self.kind = target.at_most(max(128, 8 << (tower.points - 1).bit_length()))
        self.size = self.wide_size = round_up(tower.points, self.kind.size)
        self.element_count = self.wide_count = self.size // self.kind.size
        self.layout = (
            f"An element is {self.size} bytes. For j < {tower.points}, byte j is its value at j."
        )

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return [x.mul_gf256(y) for x, y in zip(a, b, strict=True)]

    def reduce(self, total: Wide) -> Reduced:
        return self._combine(total, "tower_reduction", self.tower.product_basis)

    def sqr(self, a: Reduced) -> Reduced:
        return self.frobenius(a)

    def frobenius(self, a: Reduced, times: int = 1) -> Reduced:
        images = [GF256.pow(1 << bit, 1 << (times % 8)) for bit in range(8)]
        powers = [v.affine(affine_matrix(bitmatrix.transpose(images, 8))) for v in a]
        return self._combine(powers, f"tower_{times}", self.tower.frobenius_images(times))

    def frobenius_at(self, a: Pointer, times: int) -> Reduced:
        return self.frobenius(self.load(a), times)

    def _diagonals(self, name: str, elements: Sequence[int]) -> Table:
        columns = [self.stored(element) for element in elements]
        columns += [bytes(self.size)] * (-len(columns) % _GROUP)
        data = bytes(
            columns[first + place % _GROUP][_turned(place, turn)]
            for first in range(0, len(columns), _GROUP)
            for turn in range(_GROUP)
            for place in range(self.size)
        )
        return Table(name, data, f"A matrix, by the diagonals of blocks of {_GROUP} by {_GROUP}.")

    def _combine(self, factors: Reduced, name: str, elements: Sequence[int]) -> Reduced:
        """Returns the sum of each element times the byte of `factors` that has its number.

        A broadcast group of factors meets each diagonal of the blocks. Every diagonal has sums of
        its own, which are turned into place at the end.
        """
        k, count = factors[0].builder, self.element_count
        matrix = k.table(self._diagonals(name, elements))
        copy, groups = k.shared_scratch("tower_values", self.size), ceil_div(len(elements), _GROUP)

        def products(first: Index | int) -> Wide:
            group = (copy + first).load_splat(self.kind, _GROUP)
            diagonals = (matrix + first * self.size).load_words(self.kind, _GROUP * count)
            return [group.mul_gf256(diagonal) for diagonal in diagonals]

        with k.step("a matrix over GF(256)"):
            self.save(copy, factors)
            zero = self.zero(k) * _GROUP
            sums = Carried(products((groups - 1) * _GROUP) if groups % 2 else zero)
            for at in k.loop(groups // 2 * 2 * _GROUP, sums, 2 * _GROUP):
                sums.values = self.add(self.add(sums.values, products(at)), products(at + _GROUP))
            turns = [[_turned(i, -turn) for i in range(self.kind.size)] for turn in range(_GROUP)]
            return [
                k.xor_all(
                    v.shuffle(picks, 8)
                    for v, picks in zip(sums.values[i::count], turns, strict=True)
                )
                for i in range(count)
            ]
