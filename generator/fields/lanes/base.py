"""What every arithmetic in lanes shares: its memory, its masks and its moves between lanes."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from itertools import product

from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...ir import W64, Builder, Pointer, Type, Value
from ...targets import Target
from ..protocol import Algebra, Arithmetic, Reduced
from .planes import Planes


class Lanes(Arithmetic):
    """A P_elem is `parts` numbers of `bits` bits, and then zeros. A Reduced has a value for each.

    A Reduced is always fully reduced. The other forms may lay out their lanes in another way, so
    masks and `mix` do not apply to them. A `width` of 1 keeps each part alone in a W64.
    """

    def __init__(
        self, algebra: Algebra, target: Target, kind: Type, bits: int, parts: int, size: int
    ) -> None:
        self.algebra, self.target, self.kind, self.bits = algebra, target, kind, bits
        self.element_count, self.size = parts, size
        is_alone = not kind.is_vector and bits == 32 and algebra.characteristic > 2
        self.lane = 64 if is_alone else bits  # the width for lanewise operations
        self.width = kind.bits // self.lane
        self._part_size = bits // 8
        if isinstance(algebra, OddField):
            self._encoded_part_size = algebra.coefficient_bytes
        else:
            self._encoded_part_size = ceil_div(algebra.degree, 8 * parts)
        self._planes = Planes(size // self._part_size, bits, self.width)

    @abstractmethod
    def stored_parts(self, value: int) -> Sequence[int]:
        """Returns the parts of the element whose coefficients are the base-p digits of `value`."""

    @abstractmethod
    def is_not_canonical(self, encoding: Reduced) -> Value:
        """Returns the mask of the lanes that encode no element, for parts of `bits` bits."""

    def from_encoding(self, encoding: Reduced) -> Reduced:
        """Returns the elements that canonical encodings stand for."""
        return encoding

    def to_encoding(self, a: Reduced) -> Reduced:
        return a

    def repeated(self, k: Builder, number: int) -> Value:
        """Returns a constant with this number in each lane."""
        return k.const(self.kind, self.kind.repeat(number, self.lane))

    def constant(self, k: Builder, value: int) -> Reduced:
        return [self.repeated(k, part) for part in self.stored_parts(value)]

    def is_zero(self, a: Reduced) -> Value:
        return reduce(Value.__or__, a).eq(0, self.lane)

    def mul_at(self, a: Pointer, b: Pointer, count: int) -> Reduced:
        return self.mul(self.load_first(a, count), self.load_first(b, count))

    # Memory.

    def _registers(self, count: int, encoded: bool) -> list[dict[int, int]]:
        """Returns, for each register of an array, the offset in memory of each byte that it has.

        An encoding leaves out the bytes of a P_elem that are always zero.
        """
        used, step = list(range(self.size)), self.width * self._part_size
        if encoded:
            parts = range(0, self.element_count * self._part_size, self._part_size)
            used = [start + i for start in parts for i in range(self._encoded_part_size)]
        registers: list[dict[int, int]] = [{} for _ in range(self._planes.parts)]
        for offset, (element, byte) in enumerate(product(range(count), used)):
            number, place = divmod(element * self.size + byte, step)
            registers[number][place] = offset
        return registers

    def _bytes_picked(self, value: Value, picks: Sequence[int]) -> Value:
        """Returns the bytes that are picked, or zero for -1. The rest stay only if none moves."""
        if list(picks) == list(range(len(picks))):
            return value
        return value.shuffle([*picks, *[-1] * (self.kind.size - len(picks))], 8)

    def _padded(self, a: Reduced) -> list[Value]:
        return [*a, *[a[0].builder.const(self.kind, 0)] * (self._planes.parts - len(a))]

    def load_first(self, at: Pointer, count: int, encoded: bool = False) -> Reduced:
        registers = []
        for offsets in self._registers(count, encoded):
            if not offsets:
                registers.append(at.offset.builder.const(self.kind, 0))
                continue
            start = min(offsets.values())
            picks = [offsets[i] - start if i in offsets else -1 for i in range(max(offsets) + 1)]
            registers.append(self._bytes_picked((at + start).load(self.kind, len(offsets)), picks))
        return self._planes.split(registers)[: self.element_count]

    def store_first(self, at: Pointer, a: Reduced, count: int, encoded: bool = False) -> None:
        registers = self._planes.merge(self._padded(a))
        for offsets, value in zip(self._registers(count, encoded), registers, strict=True):
            if offsets:
                picked = self._bytes_picked(value, list(offsets))
                (at + min(offsets.values())).store(picked, len(offsets))

    def load(self, at: Pointer) -> Reduced:
        return self.load_first(at, self.width)

    def store(self, at: Pointer, a: Reduced) -> None:
        self.store_first(at, a, self.width)

    def load_splat(self, at: Pointer) -> Reduced:
        if self.width == 1:
            return self.load(at)
        size = self._part_size
        return [(at + j * size).load_splat(self.kind, size) for j in range(self.element_count)]

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        total = self.load_first(places[0], 1)
        for i, place in enumerate(places[1:], 1):
            picks = [self.width if j == i else j for j in range(self.width)]
            total = self.mix(total, self.load_first(place, 1), picks)
        return total

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        first = self.mix(a, a, [lane] * self.width) if lane else a
        for j, part in enumerate(self._padded(first)):
            (at + j * self._part_size).store(part, self._part_size)

    # Lanes.

    def mask(self, word: Value) -> Value:
        return word if self.kind == W64 else word.splat(self.kind)

    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        if self.width == 1:
            return super().mix(a, b, picks)
        moves, lane_of = [-1] * self.width, self._planes.lane_of
        for i, pick in enumerate(picks):
            if pick >= 0:
                side, element = divmod(pick, self.width)
                moves[lane_of(i)] = side * self.width + lane_of(element)
        if max(moves) < self.width:
            return [x.shuffle(moves, self.lane) for x in a]
        return [x.shuffle(moves, self.lane, y) for x, y in zip(a, b, strict=True)]

    def sum_lanes(self, a: Reduced) -> Reduced:
        for level in range(self.width.bit_length() - 1):
            picks = [i ^ (1 << level) for i in range(self.width)]
            a = self.add(a, [x.shuffle(picks, self.lane) for x in a])
        return a
