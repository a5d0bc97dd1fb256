"""Turns registers of whole elements into *planes*, and back. Plane j holds part j of each element.

The elements come out in whatever order needs the fewest moves. Call g the greatest common divisor
of the parts in an element and the lanes in a register, and call g neighbouring lanes a *unit*. The
units in an element and those in a register are then coprime, so each place of a register sees each
unit of an element exactly once. Blends collect like units, a rotation lines them up, and a
transposition of g by g lanes takes them apart.
"""

from collections.abc import Sequence
from math import gcd

from ...ir import Value


class Planes:
    """An element has `parts` parts of `bits` bits, and a register has `lanes` lanes for them."""

    def __init__(self, parts: int, bits: int, lanes: int) -> None:
        self.parts, self.bits, self.lanes = parts, bits, lanes
        self._unit = gcd(parts, lanes)
        self._per_element, self._per_register = parts // self._unit, lanes // self._unit

    def lane_of(self, element: int) -> int:
        """Returns the lane of the planes that holds this element of the array."""
        group, within = divmod(element, self._per_register)
        return within * self._per_element % self._per_register * self._unit + group

    def _blended(self, registers: Sequence[Value], sources: Sequence[int]) -> Value:
        """Returns the register whose unit i is that of registers[sources[i]]."""
        result, count = registers[sources[0]], self._per_register
        for number in sorted(set(sources) - {sources[0]}):
            picks = [i + count if source == number else i for i, source in enumerate(sources)]
            result = result.shuffle(picks, self._unit * self.bits, registers[number])
        return result

    def _rotated(self, value: Value, units: int) -> Value:
        count = self._per_register
        if units % count == 0:
            return value
        return value.shuffle([(i + units) % count for i in range(count)], self._unit * self.bits)

    def _transposed(self, rows: Sequence[Value]) -> list[Value]:
        """In each unit, lane i of row j changes places with lane j of row i."""
        rows, distance = list(rows), 1
        while distance < self._unit:
            count = self.lanes // distance
            for i in (i for i in range(self._unit) if not i & distance):
                low, high = rows[i], rows[i + distance]
                for side in (0, 1):
                    picks = [(j & ~1) + side + count * (j & 1) for j in range(count)]
                    rows[i + side * distance] = low.shuffle(picks, distance * self.bits, high)
            distance *= 2
        return rows

    def split(self, registers: Sequence[Value]) -> list[Value]:
        """Returns the planes of `parts` registers, as they were read from memory."""
        size, count, planes = self._per_element, self._per_register, []
        for j in range(size):
            sources = [
                next(r for r in range(size) if (r * count + i) % size == j) for i in range(count)
            ]
            groups = (registers[at : at + size] for at in range(0, self.parts, size))
            planes += self._transposed(
                [self._rotated(self._blended(g, sources), j) for g in groups]
            )
        return planes

    def merge(self, planes: Sequence[Value]) -> list[Value]:
        """Undoes `split`."""
        size, count, unit = self._per_element, self._per_register, self._unit
        units = [self._transposed(planes[at : at + unit]) for at in range(0, self.parts, unit)]
        registers = []
        for group in zip(*units, strict=True):
            rotated = [self._rotated(value, -j) for j, value in enumerate(group)]
            for r in range(size):
                sources = [(r * count + i) % size for i in range(count)]
                registers.append(self._blended(rotated, sources))
        return registers
