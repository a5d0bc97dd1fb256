"""These are the steps of `rows.py` for a target that multiplies bytes by bit matrices.

A cell is not spread over the planes of a block, but cut into bytes, its *parts*. A product by a
scalar is then one matrix for each pair of parts, and takes a few instructions for a whole word of
cells. The matrices are linear in the scalar, so they are a masked sum of constants.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...algebra import bitmatrix
from ...algebra.integers import ceil_div
from ...fields.bitsliced import Bitsliced
from ...fields.bitsliced.lanes import mask_lane
from ...fields.bitsliced.slicing import bytes_from_planes, planes_from_bytes
from ...ir import Builder, Index, Pointer, Table, Value
from ...ir.operations import affine_matrix
from ...targets import Target
from .scalars import advance

_UNROLLED_WORDS = 4


class ByteProducts:
    """It multiplies words of cells by a scalar, which has each part in every byte of a word."""

    def __init__(self, sliced: Bitsliced) -> None:
        self.field, self.word = sliced.algebra, sliced.kind
        self.parts = ceil_div(sliced.degree, 8)
        self._together = min(self.word.bits // 64, 4)  # a shuffle among more of them is dearer

    def packed_constant(self, element: int) -> list[int]:
        """Returns what `packed` makes of a constant."""
        size, parts, together = 8 * self.parts, range(self.parts), self._together
        images = [self.field.mul(element, 1 << i) for i in range(self.field.degree)]
        rows = bitmatrix.transpose(images, size)
        matrices = [
            affine_matrix([(row >> (8 * source)) & 255 for row in rows[8 * to : 8 * to + 8]])
            for to in parts
            for source in parts
        ]
        groups = (matrices[at : at + together] for at in range(0, len(matrices), together))
        numbers = (sum(matrix << (64 * i) for i, matrix in enumerate(group)) for group in groups)
        return [self.word.repeat(number, 64 * together) for number in numbers]

    def packed(self, scalar: Sequence[Value]) -> list[Value]:
        """Returns the scalar's matrices, several to a word."""
        k, bits = scalar[0].builder, range(self.field.degree)
        masks = [scalar[i // 8].affine(affine_matrix([1 << (i % 8)] * 8)) for i in bits]
        words = []
        for constants in zip(*(self.packed_constant(1 << i) for i in bits), strict=True):
            terms = [mask & constant for mask, constant in zip(masks, constants, strict=True)]
            words.append(k.xor_all(k.xor_all(terms[i::3], self.word) for i in range(3)))
        return words

    def unpacked(self, packed: Sequence[Value]) -> list[Value]:
        """Returns each of the matrices in all of a word."""
        together, lanes = self._together, range(self.word.bits // 64)
        return [
            packed[i // together].shuffle([j - j % together + i % together for j in lanes], 64)
            for i in range(self.parts**2)
        ]

    def dot(self, *pairs: tuple[Sequence[Value], Sequence[Value]]) -> list[Value]:
        """Returns the sum of cells times scalars, which come as their unpacked matrices."""
        k, count = pairs[0][0][0].builder, self.parts
        return [
            k.xor_all(
                part.affine(matrices[count * to + source])
                for cells, matrices in pairs
                for source, part in enumerate(cells)
            )
            for to in range(count)
        ]


class _Step(NamedTuple):
    times_b: Sequence[Value]
    times_d: Sequence[Value]
    swap: Value  # all ones if the length changes
    keep: Pointer  # a byte for each cell of T, which is zero for the one that is cleared


def _one_down(word: Value, above: Value) -> Value:
    """Shifts the bytes down by one. The lowest byte of `above` comes in at the top."""
    size = word.type.size
    following = word.shuffle(range(1, size // 16 + 1), 128, above)
    return word.shuffle(
        [i + 1 if i % 16 < 15 else size + i - 15 for i in range(size)], 8, following
    )


class ByteRows:
    """These are the rows A and T. The words of all parts of the same cells lie together."""

    def __init__(self, k: Builder, target: Target, sliced: Bitsliced, terms: int) -> None:
        self._k, self._sliced, self._terms, self._word = k, sliced, terms, sliced.kind
        self._target, self._products = target, ByteProducts(sliced)
        self._count = ceil_div(terms, self._word.size)  # of words for each part
        self._stride = self._products.parts * self._word.size
        self._a = k.scratch("a", (self._count + 1) * self._stride)
        self._t = k.scratch("t", self._count * self._stride)

    def _load(self, row: Pointer, i: Index | int) -> list[Value]:
        return (row + i * self._stride).load_words(self._word, self._products.parts)

    def _blocks(self, state: Pointer) -> Iterator[tuple[Pointer, list[list[Pointer]]]]:
        """Yields each block of the state, and for each part the words of A with its cells."""
        for block, first in enumerate(range(0, self._count, 8)):
            starts = [self._a + i * self._stride for i in range(self._count)[first : first + 8]]
            offsets = range(0, self._stride, self._word.size)
            places = [[start + offset for start in starts] for offset in offsets]
            yield state + block * self._sliced.size, places

    def start(self, state: Pointer) -> None:
        """Takes the sequence from its blocks."""
        k, word = self._k, self._word
        with k.step("cut the cells into bytes"):
            for block, parts in self._blocks(state):
                planes = self._sliced.load(block)
                for part, places in enumerate(parts):
                    words = bytes_from_planes(planes[8 * part : 8 * part + 8], self._target)
                    for place, value in zip(places, words, strict=False):
                        place.store(value)
        with k.step("C = 1, B = 0"):
            k.clear(self._a + self._count * self._stride, self._stride, word)
            k.clear(self._t, self._count * self._stride, word)
            whole, cell = divmod(self._terms, word.size)
            top = self._a + whole * self._stride
            top.store(top.load(word) ^ (1 << (8 * cell)))

    def finish(self, state: Pointer) -> None:
        """Writes A as blocks."""
        with self._k.step("join the bytes"):
            for block, parts in self._blocks(state):
                groups = ([place.load(self._word) for place in places] for places in parts)
                planes = [p for words in groups for p in planes_from_bytes(words, self._target)]
                self._sliced.store(block, planes[: self._sliced.degree])

    def _update(self, i: Index | int, step: _Step) -> list[Value]:
        """Updates one word of each part of both rows, and returns those of A."""
        u = list(map(_one_down, self._load(self._a, i), self._load(self._a, i + 1)))
        before, keep = self._load(self._t, i), (step.keep + i * self._word.size).load(self._word)
        new = self._products.dot((u, step.times_b), (before, step.times_d))
        (self._a + i * self._stride).store_words(new)
        chosen = (step.swap.select(*pair) for pair in zip(u, before, strict=True))
        (self._t + i * self._stride).store_words([value & keep for value in chosen])
        return new

    def run(self) -> Value:
        """Runs a step for each term, and returns the slack."""
        k, word, products, count = self._k, self._word, self._products, self._count
        ones = bytes([255]) * (count * word.size + 1)
        holes = k.table(Table("byte_holes", ones + bytes(1) + ones, "Ones, around a hole."))
        one = [k.const(word, number) for number in products.packed_constant(1)]
        first = [part.splat(word, 8) for part in self._load(self._a, 0)]
        carried = k.variables(k.const(word, 0), *first, *one)
        for n in k.loop(self._terms, carried):
            slack, *scalars = carried.values
            d, b = scalars[: products.parts], scalars[products.parts :]
            with k.step("the matrices of the scalars"):
                packed = products.packed(d)
                swap, slack = advance(slack, ~self._sliced.nonzero(d).eq(0, mask_lane(word)))
                keep = holes + (len(ones) + 2 - self._terms) + n
                step = _Step(products.unpacked(b), products.unpacked(packed), swap, keep)
                b = [swap.select(new, kept) for new, kept in zip(packed, b, strict=True)]
            with k.step("A = b U + d T"):
                d = [part.splat(word, 8) for part in self._update(0, step)]
                for i in range(count - 1) if count <= _UNROLLED_WORDS else k.loop(count - 1):
                    self._update(i + 1, step)
                (self._a + count * self._stride).store(k.const(word, 0))
            carried.values = [slack, *d, *b]
        return carried.values[0]
