"""Shuffles for the levels whose halves are shorter than a register.

A *unit* is the lanes that one element has in one register. A *tile* is twice as many elements as a
register has units. It is one pair of registers for each *plane*, and every plane has the same
butterflies. An *order* lists the tile's elements, by the units of such a pair.

Each level interleaves the two registers, so that the halves of all its blocks face each other. That
goes first by pieces of 128 bits and then within them, since either is one instruction everywhere.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import gcd

from ...fields import Reduced
from ...fields.lanes.base import Lanes
from ...fields.lanes.planes import Planes
from ...ir import V128, Pointer

Order = list[int]
Pair = tuple[Reduced, Reduced]


def _interleaved(order: Order, piece: int, span: int) -> Order:
    """Within each `span` units, takes `piece` at a time from the two registers in turn."""
    count = len(order) // 2
    return [
        order[side + start + at + i]
        for first in (0, span // 2)
        for start in range(0, count, span)
        for at in range(first, first + span // 2, piece)
        for side in (0, count)
        for i in range(piece)
    ]


class ButterflyTiles:
    """There are `levels` such levels, for elements of that many coefficients."""

    def __init__(self, lanes: Lanes, coefficients: int) -> None:
        self._lanes, self._unit = lanes, gcd(coefficients, lanes.width)
        self._count = count = lanes.width // self._unit
        self._unit_bits, self.levels = self._unit * lanes.lane, count.bit_length() - 1
        self._planes = Planes(coefficients // self._unit, self._unit_bits, count)
        within = max(1, min(count, V128.bits // self._unit_bits))
        across = [(within, count)] * ((count // within).bit_length() - 1)
        inside = [(1, within)] * (within.bit_length() - 1)
        # One more step of each kind completes its cycle.
        orders = [list(range(2 * count))]
        for piece, span in (*across, *inside, *inside[:1], *across[:1]):
            orders.append(_interleaved(orders[-1], piece, span))
        in_memory = sorted(range(count), key=self._planes.lane_of)
        self._first = [*in_memory, *(count + element for element in in_memory)]
        self._orders = orders[self.levels : 0 : -1]  # by the logarithm of the half
        is_free = lanes.target.has("permute2", lanes.kind, 32)
        self._back = [*([] if is_free else orders[self.levels + 1 : -1]), self._first]

    def twiddles(self, at: Pointer, log_half: int) -> Reduced:
        """Reads those of a tile's blocks, each into the lanes of its butterflies."""
        lanes, blocks = self._lanes, self._count >> log_half
        elements = (self._orders[log_half][i // self._unit] for i in range(lanes.width))
        picks = [i - i % blocks + (e >> (log_half + 1)) for i, e in enumerate(elements)]
        return [at.load_splat(lanes.kind, blocks * lanes.size).shuffle(picks, lanes.lane)]

    def _moved(self, pair: Pair, orders: Sequence[Order]) -> Pair:
        (low,), (high,) = pair
        for old, new in pairwise(orders):
            picks = [old.index(element) for element in new]
            low, high = (
                low.shuffle(part, self._unit_bits, high)
                for part in (picks[: self._count], picks[self._count :])
            )
        return [low], [high]

    def _path(self, log_half: int, is_before: bool) -> list[Order]:
        """Lists the orders between a level and memory, on one of its sides in a transform."""
        own = self._orders[log_half]
        if is_before:
            return [own, [*self._orders, self._first][log_half + 1]]
        return [own] if log_half else [own, *self._back]

    def _is_plain(self, log_half: int, is_before: bool) -> bool:
        """Tells whether memory has whole elements on that side of a level, and not planes."""
        return log_half == (self.levels - 1 if is_before else 0)

    def places(self, log_half: int, is_before: bool) -> list[int]:
        """Returns which of a tile's coefficients each place in memory has, on a side of a level."""
        planes, unit, count = self._planes.parts, self._unit, self._count
        if self._is_plain(log_half, is_before):
            return list(range(2 * count * planes * unit))
        order = self._path(log_half, is_before)[-1]
        return [
            (element * planes + plane) * unit + lane
            for side in (order[:count], order[count:])
            for plane in range(planes)
            for element in side
            for lane in range(unit)
        ]

    def load(self, at: Pointer, log_half: int, undo: bool) -> list[Pair]:
        """Reads a tile, with the lower halves of its blocks in the first register of each pair."""
        count = self._planes.parts
        registers = at.load_words(self._lanes.kind, 2 * count)
        sides = [registers[:count], registers[count:]]
        if self._is_plain(log_half, not undo):
            sides = list(map(self._planes.split, sides))
        path = self._path(log_half, not undo)[::-1]
        return [self._moved(([u], [v]), path) for u, v in zip(*sides, strict=True)]

    def store(self, at: Pointer, pairs: Sequence[Pair], log_half: int, undo: bool) -> None:
        moved = [self._moved(pair, self._path(log_half, undo)) for pair in pairs]
        sides = [[pair[side][0] for pair in moved] for side in (0, 1)]
        if self._is_plain(log_half, undo):
            sides = list(map(self._planes.merge, sides))
        at.store_words([*sides[0], *sides[1]])
