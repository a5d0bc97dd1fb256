"""A shape says where each digit of an index lies, among lanes and words, at each stage of the FFT.

The values end in their natural order. Level s does its butterflies on position `digits - 1 - s`,
and the positions below the last level's are the leaves' coordinates. Before that:

- Digit s of a coefficient's index says which half level s gave it to, so it must reach that
  level's position. A butterfly needs its digit to choose between words. Levels whose position is
  a lane therefore borrow the first word position, and hand it on by an exchange.
- The leaves are few, so they start in lanes, in the place of some coordinates. They trade places
  with those coordinates while the subset sums double the number of words.
"""

from dataclasses import dataclass
from functools import cached_property

from ...algebra import additive_fft
from ...algebra.additive_fft import Level
from ...algebra.binary_field import BinaryField
from ...fields.bitsliced import Bitsliced
from ...targets import Target


def sliced_for_fft(field: BinaryField, target: Target) -> Bitsliced:
    """Chooses the widest word of which the field fills two, or 64 bits if it fills none."""
    return Bitsliced(field, target.at_most(field.order // 2))


@dataclass(frozen=True)
class FftShape:
    """The `basis` has an element for each position. The points must fill at least two blocks."""

    sliced: Bitsliced
    basis: tuple[int, ...]
    length: int

    @cached_property
    def _derived(self) -> tuple[list[Level], list[int]]:
        return additive_fft.derive(self.sliced.algebra, self.basis, self.length)

    @property
    def levels(self) -> list[Level]:
        return self._derived[0]

    @property
    def leaf_basis(self) -> list[int]:
        return self._derived[1]

    @property
    def digits(self) -> int:
        return len(self.basis)

    @property
    def blocks(self) -> int:
        """The values fill this many blocks."""
        return 1 << (self.digits - self.sliced.lane_bits)

    @property
    def traded(self) -> range:
        """Leaves wait at these lane positions, which trade with as many top word positions."""
        lane_bits = self.sliced.lane_bits
        end = min(len(self.leaf_basis), lane_bits)
        return range(max(0, end - min(len(self.levels), self.digits - lane_bits)), end)

    @property
    def word_coordinates(self) -> range:
        """These coordinates of the leaves choose a word from start to end."""
        return range(self.sliced.lane_bits, max(self.sliced.lane_bits, len(self.leaf_basis)))

    @cached_property
    def leaf_layout(self) -> dict[int, int]:
        """It maps each position that tells leaves apart to the digit of a coefficient's index."""
        lane_bits, first = self.sliced.lane_bits, len(self.leaf_basis)
        order = list(range(first, self.digits))
        if first < lane_bits:
            order.insert(0, order.pop(lane_bits - first))
        top = self.digits - len(self.traded)
        places = (self.traded[p - top] if p >= top else p for p in order)
        return dict(zip(places, reversed(range(len(self.levels))), strict=True))

    @cached_property
    def coefficient_layout(self) -> list[int]:
        """It lists, for each position of the coefficients, the digit of their index there."""
        lane_bits, layout = self.sliced.lane_bits, self.leaf_layout
        spare = iter(range(len(self.levels), max(lane_bits, (self.length - 1).bit_length())))
        lanes = [layout[p] if p in layout else next(spare) for p in range(lane_bits)]
        return [*lanes, *(layout[p] for p in sorted(layout) if p >= lane_bits), *spare]

    @property
    def leaf_blocks(self) -> int:
        return 1 << max(0, len(self.levels) - self.sliced.lane_bits)

    @property
    def coefficient_blocks(self) -> int:
        return 1 << (len(self.coefficient_layout) - self.sliced.lane_bits)

    @cached_property
    def index_at(self) -> list[int]:
        """It lists, for each bit of a plane of coefficients, the index of its coefficient."""
        return additive_fft.subset_sums([1 << digit for digit in self.coefficient_layout])

    @cached_property
    def place_of(self) -> dict[int, int]:
        return {index: place for place, index in enumerate(self.index_at)}
