"""What every arithmetic in lanes shares: its memory, its masks and its moves between lanes."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce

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

    def _registers(self, count: int) -> list[tuple[int, int]]:
        """Returns the offset of each register of a full array, and its bytes in a short one."""
        step, end = self.width * self._part_size, count * self.size
        return [(at, min(step, max(0, end - at))) for at in range(0, self.width * self.size, step)]

    def _padded(self, a: Reduced) -> list[Value]:
        return [*a, *[a[0].builder.const(self.kind, 0)] * (self._planes.parts - len(a))]

    def load_first(self, at: Pointer, count: int) -> Reduced:
        zero = at.offset.builder.const(self.kind, 0)
        registers = [
            (at + start).load(self.kind, size) if size else zero
            for start, size in self._registers(count)
        ]
        return self._planes.split(registers)[: self.element_count]

    def store_first(self, at: Pointer, a: Reduced, count: int) -> None:
        registers = self._planes.merge(self._padded(a))
        for (start, size), value in zip(self._registers(count), registers, strict=True):
            if size:
                (at + start).store(value, size)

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
