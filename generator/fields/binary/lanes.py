"""Moves between elements in memory and registers that hold one element in each 128 bits.

Register j has part j of every element: its 16 bytes from 16 j on.
"""

from collections.abc import Sequence

from ...ir import V128, V256, Pointer, Type, Value
from ..memory import Span


def joined(values: Sequence[Value], kind: Type) -> Value:
    """Puts vectors side by side, lowest first, with zeros after the last."""
    if values[0].type == kind:
        return values[0]
    half = kind.half.bits // values[0].type.bits
    low = joined(values[:half], kind.half)
    return low.join(joined(values[half:], kind.half)) if values[half:] else low.resize(kind)


def _from_lane(value: Value, lane: int) -> Value:
    """Returns a vector that starts with that lane of a value."""
    while lane:
        half = value.type.half.bits // V128.bits
        value = value.high() if lane >= half else value.resize(value.type.half)
        lane %= half
    return value


class LaneLayout:
    """Elements of `size` bytes go into the `width` lanes of registers of type `kind`.

    With more than two lanes, parts move two at a time, which halves the loads and the stores.
    """

    def __init__(self, kind: Type, size: int) -> None:
        self.kind, self.size, self.width = kind, size, kind.bits // V128.bits
        self.parts = Span(size, V128).parts()
        self._pairs = size // V256.size if self.width > 2 else 0

    def _separated(self, first: Value, second: Value) -> list[Value]:
        """Converts from two parts of each element in turn to a register for each part."""
        return [first.shuffle(range(part, 2 * self.width, 2), 128, second) for part in (0, 1)]

    def _interleaved(self, first: Value, second: Value) -> list[Value]:
        """Undoes `_separated`."""
        picks = [i // 2 + self.width * (i % 2) for i in range(2 * self.width)]
        return [first.shuffle(picks[at : at + self.width], 128, second) for at in (0, self.width)]

    def gather(self, places: Sequence[Pointer]) -> list[Value]:
        """Reads the element at places[i] into lane i. Lanes past the last place are zero."""
        if len(places) == 1:
            return [(places[0] + at).load(self.kind, size) for at, size in self.parts]
        values, half = [], self.width // 2
        for pair in range(self._pairs if len(places) > half else 0):
            pieces = [(place + pair * V256.size).load(V256) for place in places]
            halves = (joined(some, self.kind) for some in (pieces[:half], pieces[half:]))
            values += self._separated(*halves)
        for at, size in self.parts[len(values) :]:
            values.append(joined([(place + at).load(V128, size) for place in places], self.kind))
        return values

    def load(self, at: Pointer) -> list[Value]:
        """Reads `width` elements of an array."""
        if self.size == V128.size:
            return [at.load(self.kind)]
        if self._pairs and self.size == V256.size:
            return self._separated(*at.load_words(self.kind, 2))
        if self.width > 2 and self.size < V128.size:
            size = self.size
            picks = [
                i // 16 * size + i % 16 if i % 16 < size else -1 for i in range(self.kind.size)
            ]
            return [at.load(self.kind, self.width * size).shuffle(picks, 8)]
        return self.gather([at + lane * self.size for lane in range(self.width)])

    def store_lane(self, at: Pointer, values: Sequence[Value], lane: int) -> None:
        for (start, size), value in zip(self.parts, values, strict=True):
            (at + start).store(_from_lane(value, lane), size)

    def store_part(self, at: Pointer, registers: Sequence[Value], part: int) -> None:
        """Writes one part of the elements of an array, from all lanes of the registers in turn."""
        start, size = self.parts[part]
        for i in range(len(registers) * self.width):
            lane = _from_lane(registers[i // self.width], i % self.width)
            (at + i * self.size + start).store(lane, size)

    def store(self, at: Pointer, values: Sequence[Value]) -> None:
        """Writes `width` elements of an array."""
        if self.size == V128.size:
            at.store(values[0])
        elif self._pairs and self.size == V256.size:
            at.store_words(self._interleaved(*values))
        elif self.width > 2 and self.size < V128.size:
            picks = [
                i // self.size % self.width * 16 + i % self.size for i in range(self.kind.size)
            ]
            at.store(values[0].shuffle(picks, 8), self.width * self.size)
        else:
            self._store_each(at, values)

    def _store_each(self, at: Pointer, values: Sequence[Value]) -> None:
        pairs = [self._interleaved(*values[2 * i : 2 * i + 2]) for i in range(self._pairs)]
        for lane in range(self.width):
            place, (half, within) = at + lane * self.size, divmod(2 * lane, self.width)
            for i, halves in enumerate(pairs):
                (place + i * V256.size).store(_from_lane(halves[half], within), V256.size)
            for part in range(2 * self._pairs, len(values)):
                start, size = self.parts[part]
                (place + start).store(_from_lane(values[part], lane), size)
