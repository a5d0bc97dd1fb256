"""The DFT as a matrix of rotations, for a number of points L that is no power of two.

X^n + 1 then has factors, and the inverse transform gives L times each coefficient only modulo p.
No shift takes that L out. Instead every product of the ring has the same `gain`, which joins the
factor 2^32 that elements carry.
"""

from ...ir import Carried, Kernel, Pointer
from ..large_prime.polynomials import ExtensionProduct
from ..memory import Span, offset_table
from .digits import AmnsDigits


class PlainDft(ExtensionProduct):
    name = "dft"
    ring: AmnsDigits

    def __init__(self, ring: AmnsDigits) -> None:
        super().__init__(ring)
        self.points, self.vectors = ring.gain, ring.vectors
        self.description = f"a plain DFT of {self.points} points"

    def price(self, length: int) -> float:
        prices = self.ring.prices
        sums = length * (prices.factor_sum + prices.wide_sum)
        return self.points * (prices.product + sums + 4 * prices.wide_sum)

    def work_size(self, length: int) -> int:
        return self.points * (self.ring.wide_size + 2 * self.vectors.doubled_size(64))

    def _transform(
        self, r: Pointer, outputs: int, a: Pointer, inputs: int, spare: Pointer, lane: int
    ) -> None:
        """Transforms forwards in lanes of 32 bits, and backwards in lanes of 64."""
        k, v, n = r.offset.builder, self.vectors, self.vectors.dimension
        size, pitch = v.size(lane), v.doubled_size(lane)
        step = 2 * n // self.points * (1 if lane == 32 else -1)
        for j in k.loop(inputs):
            for negative, signs in enumerate([(1, -1), (-1, 1)]):
                v.double(spare + (2 * j + negative) * pitch, a + j * size, lane, signs)
        turns = (
            (j, *divmod(i * j * step % (2 * n), n)) for i in range(outputs) for j in range(inputs)
        )
        places = ((2 * j + negative) * pitch + turn * lane // 8 for j, negative, turn in turns)
        table = offset_table(
            k, f"rotations_{lane}", places, "Where each term of a transform stands."
        )
        for i in k.loop(outputs):
            total = Carried([k.const(v.kind, 0)] * (size // v.kind.size))
            for j in k.loop(inputs, total):
                term = v.load(spare + (table + 4 * (i * inputs + j)).load_index(4), lane)
                total.values = [x.add(y, lane) for x, y in zip(total.values, term, strict=True)]
            (r + i * size).store_words(total.values)

    def _kernel(self, length: int) -> Kernel:
        k, r, a, b, work = self._start("dft_product", length, f"By {self.description}.")
        v, points, size, wide = self.vectors, self.points, self.ring.size, self.ring.wide_size
        # The spare space serves the transforms. In between, it holds the products.
        others, spare = work + points * size, work + points * wide
        with k.step("evaluate"):
            for values, factor in ((work, a), (others, b)):
                self._transform(values, points, factor, length, spare, 32)
        with k.step("multiply point by point"):
            for i in k.loop(points):
                doubled = spare + points * wide
                v.double(doubled, others + i * size, 32, (-1, 1))
                v.product(spare + i * wide, work + i * size, doubled, add=False)
            Span(points * wide, v.kind).copy(work, spare)
        with k.step("interpolate"):
            self._transform(r, 2 * length - 1, work, points, spare, 64)
            k.clear(r + (2 * length - 1) * wide, wide, v.kind)
        return k.finish()
