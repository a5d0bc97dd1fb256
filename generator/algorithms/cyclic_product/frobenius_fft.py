"""The product by the Frobenius additive FFT, bitsliced over GF(2^32).

A polynomial over GF(2) has conjugate values at conjugate points, so one value in GF(2^32) holds 32
bits of it. With a Cantor basis v, the 2^l points are v[16 + l] plus the span of v[0] to v[l - 1].
They have 32 * 2^l different conjugates, and so determine a polynomial of as many bits.

In the basis of `subspace_basis`, s_i takes v[j] to v[j - i], and the span of the first i to zero.
So from s_l up each is a constant on the points, and a bit matrix takes the 32 *pieces* of 2^l bits
to the 32 planes of a polynomial over the field. No bits have to be transposed. A level of
butterflies then removes each remaining s_i, and settles digit i of a point's index.

Every level pairs the first half of the blocks with the second, so that its products are one call.
It writes each pair side by side. The first levels also exchange the digit that they settled with a
digit of the lane, which thereby comes to choose between the halves in its turn.
"""

from functools import cached_property

from ...algebra import bitmatrix
from ...algebra.additive_fft import cantor_basis, subset_sums
from ...algebra.binary_field import BinaryField
from ...algebra.moduli import default_modulus
from ...fields.bitsliced import Bitsliced
from ...fields.bitsliced.lanes import exchange
from ...ir import W64, Array, Builder, Kernel, Layout, Pointer, Table, Workspace
from ...targets import Target
from ..minimise_xor import apply_matrix
from .product import LINE, CyclicProduct
from .subspace_basis import conversion_kernel

_PIECE_DIGITS = 5
_DEGREE = 1 << _PIECE_DIGITS
_ELEMENT_BYTES = _DEGREE // 8
_FIELD = BinaryField(default_modulus(_DEGREE))
_BUTTERFLY_STEPS = 3000  # instructions for a product of blocks, with spills and its share of sums
_TRANSFORMS = 2 + 2 / 3  # a prepared factor serves one product or two


class FftProduct(CyclicProduct):
    """A level reads one of two areas and writes the other."""

    def __init__(self, n: int, target: Target) -> None:
        super().__init__(n, target)
        product_bits = max(2 * n, 2 * _DEGREE * W64.bits)  # at least two blocks
        self._digits = (product_bits - 1).bit_length()
        self._levels = self._digits - _PIECE_DIGITS
        self._sliced = Bitsliced(_FIELD, target.at_most(1 << (self._levels - 1)), "fft")
        self.prepared_bytes = size = (1 << self._digits) // 8
        self._half, self._pairs = size // 2, size // 2 // self._sliced.size
        self.work = Layout(
            even=Array(size + 2 * LINE), odd=Array(size + 2 * LINE), twiddles=Array(self._half)
        )

    def cycles(self) -> float:
        products = (_TRANSFORMS * self._levels + 2) * self._pairs
        return products * _BUTTERFLY_STEPS / self.target.cpu.issue

    def report(self) -> str:
        return (
            f"A product modulo x^{self.n} - 1 takes the additive FFT of its factors at "
            f"{1 << self._levels} points of GF(2^{_DEGREE}), {self._sliced.width} at a time."
        )

    @cached_property
    def _basis(self) -> list[int]:
        return cantor_basis(_FIELD)

    def _pieces_kernel(self, backward: bool) -> Kernel:
        """A factor has only the first half of the pieces."""
        sliced, images = self._sliced, [1]
        for digit in range(_PIECE_DIGITS):
            images += [_FIELD.mul(image, self._basis[_DEGREE // 2 - digit]) for image in images]
        piece = self.prepared_bytes // _DEGREE
        if backward:
            k = Builder("fft_to_pieces", "r = the pieces of the blocks a.", layout=sliced.layout)
            rows = bitmatrix.inverse(bitmatrix.transpose(images, _DEGREE))
        else:
            k = Builder("fft_from_pieces", "r = the blocks of the pieces a.", layout=sliced.layout)
            rows = bitmatrix.transpose(images[: _DEGREE // 2], _DEGREE)
        r, a = k.output("r", self.prepared_bytes), k.input("a", self.prepared_bytes)
        for at in k.loop(piece, stride=sliced.kind.size):
            if backward:
                for i, word in enumerate(apply_matrix(rows, sliced.load(a + at * _DEGREE))):
                    (r + i * piece + at).store(word)
            else:
                words = [(a + i * piece + at).load(sliced.kind) for i in range(_DEGREE // 2)]
                sliced.store(r + at * _DEGREE, apply_matrix(rows, words))
        return k.finish()

    def _exchanged_position(self, level: int) -> int | None:
        """Returns the position in the lane that takes the digit which this level settles."""
        position = self._sliced.lane_bits - 1 - level
        return position if position >= 0 else None

    @cached_property
    def _twiddle_tables(self) -> tuple[Table, Table]:
        """A twiddle is s_i at the pair's first point: a term of the lane plus one of the pair."""
        sliced, v, by_lane, by_pair = self._sliced, self._basis, list[int](), list[int]()
        layout = list(range(self._levels))  # the digit of the index at each position
        for level in range(self._levels):
            i = layout.pop()
            terms = [v[digit - i] if digit > i else 0 for digit in layout]
            first = v[_DEGREE // 2 + self._levels - i]
            by_lane += [first ^ total for total in subset_sums(terms[: sliced.lane_bits])]
            by_pair += subset_sums(terms[sliced.lane_bits :])
            if (position := self._exchanged_position(level)) is not None:
                i, layout[position] = layout[position], i
            layout.insert(sliced.lane_bits, i)
        doc = "For each level, what each {} adds to the twiddles."
        return (
            sliced.table("fft_lane_terms", by_lane, doc.format("lane")),
            Table.of_numbers("fft_pair_terms", by_pair, _ELEMENT_BYTES, doc.format("pair")),
        )

    @cached_property
    def _twiddling_kernel(self) -> Kernel:
        sliced = self._sliced
        k = Builder(
            "fft_twiddle",
            f"r = {self._pairs} blocks of a, times the twiddles of a level.",
            layout=sliced.layout,
        )
        r, a, level = k.output("r", self._half), k.input("a", self._half), k.count("level")
        by_lane, by_pair = map(k.table, self._twiddle_tables)
        for pair in k.loop(self._pairs):
            own = by_pair + (level * self._pairs + pair) * _ELEMENT_BYTES
            terms = (
                sliced.load(by_lane + level * sliced.size),
                sliced.load_splat(own, _ELEMENT_BYTES),
            )
            sliced.store(r + pair * sliced.size, sliced.add(*terms))
        k.call(sliced.mul_kernel, r, r, a, self._pairs)
        return k.finish()

    def _forward_level(self, to: Pointer, source: Pointer, products: Pointer, level: int) -> None:
        k, sliced, kind = to.offset.builder, self._sliced, self._sliced.kind
        position = self._exchanged_position(level)
        k.call(self._twiddling_kernel, products, source + self._half, level)
        for at in k.loop(self._half, stride=sliced.size):
            for lower, term, out in sliced.planes(k, source + at, products + at, to + 2 * at):
                first = lower.load(kind) ^ term.load(kind)
                pair = first, first ^ (lower + self._half).load(kind)
                sliced.store_plane(out, pair if position is None else exchange(*pair, position))

    def _backward_level(self, to: Pointer, source: Pointer, products: Pointer, level: int) -> None:
        k, sliced, kind = to.offset.builder, self._sliced, self._sliced.kind
        position = self._exchanged_position(level)
        for at in k.loop(self._half, stride=sliced.size):
            for lower, pair in sliced.planes(k, to + at, source + 2 * at):
                first, second = sliced.load_plane(pair, 2)
                if position is not None:
                    first, second = exchange(first, second, position)
                lower.store(first)
                (lower + self._half).store(first ^ second)
        k.call(self._twiddling_kernel, products, to + self._half, level)
        for at in k.loop(self._half, stride=kind.size):
            (to + at).store((to + at).load(kind) ^ (products + at).load(kind))

    @cached_property
    def _forward_kernel(self) -> Kernel:
        k = Builder(
            "fft_forward",
            f"values = a polynomial of {self.n} bits at {1 << self._levels} points.",
            layout=self._sliced.layout,
        )
        values, a = k.output("values", self.prepared_bytes), k.input("a", self.vector_bytes)
        spare, products = k.output("spare", self.prepared_bytes), k.output("products", self._half)
        kind = self._sliced.kind
        source, to = (spare, values) if self._levels % 2 else (values, spare)
        k.clear(to, self._half, kind)
        for at, size in k.pieces(self.size, kind):
            (to + at).store((a + at).load(kind, size))
        k.call(conversion_kernel(self._digits - 1, kind, backward=False), to)
        k.call(self._pieces_kernel(backward=False), source, to)
        for level in range(self._levels):
            with k.step(f"level {level}"):
                self._forward_level(to, source, products, level)
            source, to = to, source
        return k.finish()

    def _evaluate(self, to: Pointer, a: Pointer, work: Workspace) -> None:
        to.offset.builder.call(self._forward_kernel, to, a, work["odd"], work["twiddles"])

    def _multiply(self, a: Pointer, prepared: Pointer, work: Workspace) -> Pointer:
        k, source, to = a.offset.builder, work["even"], work["odd"]
        self._evaluate(source, a, work)
        k.call(self._sliced.mul_kernel, source, source, prepared, 2 * self._pairs)
        for level in reversed(range(self._levels)):
            with k.step(f"level {level}, undone"):
                self._backward_level(to, source, work["twiddles"], level)
            source, to = to, source
        k.call(self._pieces_kernel(backward=True), to, source)
        k.call(conversion_kernel(self._digits, self._sliced.kind, backward=True), to)
        return to
