"""A shape says where each digit of an index lies, among lanes and words, at each stage of the FFT.

The values end in their natural order. Level s does its butterflies on position `digits - 1 - s`,
and the positions below the last level's are the leaves' coordinates. Before that:

- Digit s of a coefficient's index says which half level s gave it to, so it must reach that
  level's position. A butterfly needs its digit to choose between words. Levels whose position is
  a lane therefore borrow the first word position, and hand it on by an exchange.
- The leaves are few, so they start in lanes, in the place of some coordinates. They trade places
  with those coordinates while the subset sums double the number of words.
"""

from ...algebra import additive_fft
from ...algebra.binary_field import BinaryField
from ...fields.bitsliced import Bitsliced
from ...targets import Target


def sliced_for_fft(field: BinaryField, target: Target) -> Bitsliced:
    """Chooses the widest word of which the field fills two, or 64 bits if it fills none."""
    return Bitsliced(field, target.at_most(field.order // 2))


class FftShape:
    """The `basis` has an element for each position. The points must fill at least two blocks."""

    def __init__(self, sliced: Bitsliced, basis: tuple[int, ...], length: int) -> None:
        self.sliced, self.basis, self.length, self.digits = sliced, basis, length, len(basis)
        self.levels, self.leaf_basis = additive_fft.derive(sliced.algebra, basis, length)
        lane_bits, coordinates = sliced.lane_bits, len(self.leaf_basis)
        self.blocks = 1 << (self.digits - lane_bits)  # of values
        self.leaf_blocks = 1 << max(0, len(self.levels) - lane_bits)
        # Leaves wait at these lane positions, which trade with as many top word positions.
        end = min(coordinates, lane_bits)
        self.traded = range(max(0, end - min(len(self.levels), self.digits - lane_bits)), end)
        # These coordinates of the leaves choose a word from start to end.
        self.word_coordinates = range(lane_bits, max(lane_bits, coordinates))
        self.coefficient_layout = layout = self._coefficient_layout()
        self.coefficient_blocks = 1 << (len(layout) - lane_bits)
        # Each bit of a plane of coefficients has a place, and belongs to a coefficient's index.
        self.index_at = additive_fft.subset_sums([1 << digit for digit in layout])
        self.place_of = {index: place for place, index in enumerate(self.index_at)}

    def _leaf_layout(self) -> dict[int, int]:
        """Maps each position that tells leaves apart to the digit of a coefficient's index."""
        lane_bits, first = self.sliced.lane_bits, len(self.leaf_basis)
        order = list(range(first, self.digits))
        if first < lane_bits:
            order.insert(0, order.pop(lane_bits - first))
        top = self.digits - len(self.traded)
        places = (self.traded[p - top] if p >= top else p for p in order)
        return dict(zip(places, reversed(range(len(self.levels))), strict=True))

    def _coefficient_layout(self) -> list[int]:
        """Lists, for each position of the coefficients, the digit of their index there."""
        lane_bits, layout = self.sliced.lane_bits, self._leaf_layout()
        spare = iter(range(len(self.levels), max(lane_bits, (self.length - 1).bit_length())))
        lanes = [layout[p] if p in layout else next(spare) for p in range(lane_bits)]
        return [*lanes, *(layout[p] for p in sorted(layout) if p >= lane_bits), *spare]
