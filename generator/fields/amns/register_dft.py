"""The FFT of `dft.py` for digits in registers, and one that takes the coefficients in pairs.

With w = x^2, write a = A + x A' and b = B + x B' for polynomials in w. Then a b is C + x C', where

    C  = B (A + A') + (w B' - B) A'
    C' = B (A + A') + (B' - B) A.

That is three products at each point, as with Karatsuba's method above the FFT. But it takes five
transforms and two inverse ones in place of six and three, and no sums in memory.
"""

from collections.abc import Callable, Collection, Iterator

from ...algebra.integers import ceil_div
from ...ir import Builder, Carried, Index, Kernel, Pointer, Value
from ..large_prime.polynomials import Pairs
from ..memory import Span
from .butterflies import rotated
from .dft import AmnsFft
from .in_registers import RegisterDigits
from .toeplitz import cheapest_product, differences, product_cycles, signed_quotient, sums

_BUTTERFLY_OPERATIONS = 8  # for one vector, with its loads and stores


def _one_ahead(
    k: Builder, count: int, prepare: Callable[[Index], list[Value]]
) -> Iterator[tuple[Index, list[Value]]]:
    """Loops over i and prepare(i), which runs a trip early so that nothing waits for it.

    It runs for i = count too, and that result is dropped.
    """
    prepared = Carried(prepare(k.index(0)))
    for i in k.loop(count, prepared):
        following = prepare(i + 1)
        yield i, prepared.values
        prepared.values = following


class RegisterFft(AmnsFft):
    """Multiplies factors of up to `length` coefficients, whose digits are at most `digit`."""

    def __init__(self, ring: RegisterDigits, points: int, length: int, digit: int) -> None:
        super().__init__(ring, points)
        n, pairs = self.vectors.dimension, self._interleaved - 1
        self._product = cheapest_product(ring.system, ring.target, (length + pairs) * digit)
        # If the results fit too, the inverse transform works modulo 2^52 until its last shift.
        self._before_shift = points * (length + 1) * n * digit**2
        self._wraps = self._product.fused and self._before_shift < 2**51
        self.description += " on the even and on the odd coefficients" if pairs else ""
        self.description += f", whose values multiply {self._product.description}"

    def can_sum(self, terms: int, length: int) -> bool:
        overflows = self._wraps and terms * self._before_shift >= 2**51
        return not overflows and super().can_sum(terms, length)

    def _store_value(self, r: Pointer, classes: list[Value], add: bool) -> None:
        digits = self._product.finish(classes)
        digits = digits if self._wraps else self._product.exact(digits)
        r.store_words(sums(digits, r.load_words(digits[0].type, len(digits))) if add else digits)

    def _point_cycles(self) -> float:
        return product_cycles(self._product)

    def _is_straight(self, half: int, lane: int) -> bool:
        vectors = half * self.vectors.size(lane) // self.vectors.kind.size
        return vectors * _BUTTERFLY_OPERATIONS <= self.ring.target.cpu.straight_operations

    def _doubled_size(self) -> int:
        return 0 if self._is_straight(self.points // 2, 64) else super()._doubled_size()

    def _points_spare_size(self) -> int:
        return 2 * self._product.spare_size

    def _level(self, x: Pointer, spare: Pointer, half: int, lane: int, out: Pointer | None) -> None:
        if not self._is_straight(half, lane):
            super()._level(x, spare, half, lane, out)
            return
        k, v, size = x.offset.builder, self.vectors, self.vectors.size(lane)
        for group in k.loop(self.points * size, stride=2 * half * size):
            for i in range(half):
                first, second = group + i * size, group + (i + half) * size
                turned = rotated(v.load(x + second, lane), i * v.dimension // half, lane)
                pairs = zip(v.load(x + first, lane), turned, strict=True)
                for t, (u, (w, is_negated)) in enumerate(pairs):
                    both = self._shifted(u, w) if out else (u.add(w, lane), u.sub(w, lane))
                    places = (second, first) if is_negated else (first, second)
                    for at, value in zip(places, both, strict=True):
                        (self._result(x, out, at) + t * v.kind.size).store(value)

    def _shifted(self, u: Value, w: Value) -> tuple[Value, Value]:
        shift = self.points.bit_length() - 1
        if self._wraps:
            return signed_quotient(u + w, shift), signed_quotient(u - w, shift)
        u, w = u.sar(shift - 1), w.sar(shift - 1)  # or their sum could overflow
        return (u + w).sar(1), (u - w).sar(1)

    def _multiply_points(
        self, r: Pointer, a: Pointer, b: Pointer, spare: Pointer, first: Index, add: bool
    ) -> None:
        product = self._product

        def prepare(i: Index) -> list[Value]:
            at = self._place(first, i)
            product.prepare(spare + (i & 1) * product.spare_size, product.load(a + at))
            return product.load(b + at)

        for i, digits in _one_ahead(first.builder, self._second, prepare):
            classes = product.classes(spare + (i & 1) * product.spare_size, digits)
            self._store_value(r + i * self.ring.wide_size, classes, add)


class PairedFft(RegisterFft):
    """Multiplies factors of up to `points` coefficients."""

    _kernel_name = "paired_fft_product"
    _interleaved = 2
    _forward_count, _point_products = 5, 3

    def _points_spare_size(self) -> int:
        return 3 * super()._points_spare_size()

    def prepared_size(self, length: int) -> int:
        return 0  # the two factors take different transforms

    def work_size(self, length: int) -> int:
        arrays = 2 if length == self.points else 4
        return self.points * (arrays * self.ring.wide_size + self.ring.size) + self._spare_size()

    def _pointwise_kernel(self, add: bool) -> Kernel:
        product, count, wide = self._product, self._second, self.ring.wide_size
        array, piece = self.points * self.ring.size, product.spare_size
        k = Builder(
            "add_pointwise_pairs" if add else "pointwise_pairs",
            f"r[i] and r[{self.points} + i] {'+=' if add else '='} C and C' at point -first - "
            f"{self.points // count} i, for i < {count}; not reduced.",
            layout="`values` has those of A, A', B and B', and `shifted` those of w B'.",
            method="C = B (A + A') + (w B' - B) A', and C' = B (A + A') + (B' - B) A.",
        )
        r = k.inout("r", (self.points + count) * wide)
        values, shifted = k.input("values", 4 * array), k.input("shifted", array)
        spare, first = k.output("spare", self._points_spare_size()), k.count("first")

        def pieces(i: Index) -> list[Pointer]:
            slot = spare + Index.of(((i & 1) * (3 * piece)).value())
            return [slot + j * piece for j in range(3)]

        def prepare(i: Index) -> list[Value]:
            at = self._place(first, i)
            even, odd = (product.load(values + at + j * array) for j in (0, 1))
            for place, factor in zip(
                pieces(i), (sums(even, odd, product.lane), odd, even), strict=True
            ):
                product.prepare(place, factor)
            return product.load(values + at + 2 * array)

        for i, even in _one_ahead(k, count, prepare):
            at, (both, *halves) = self._place(first, i), pieces(i)
            shared = product.classes(both, even)
            for j, (half, odd) in enumerate(
                zip(halves, (shifted, values + 3 * array), strict=True)
            ):
                own = product.classes(half, differences(product.load(odd + at), even, product.lane))
                self._store_value(r + (i + j * self.points) * wide, sums(shared, own), add)
        return k.finish()

    def sum_products(
        self, r: Pointer, pairs: Pairs, work: Pointer, length: int, prepared: Collection[int] = ()
    ) -> None:
        assert not prepared
        k, size, wide, points = r.offset.builder, self.ring.size, self.ring.wide_size, self.points
        blocks, results = points // self._second, (work, work + points * wide)
        shifted = work + 2 * points * wide
        values = r if length == points else shifted + points * size
        spare = work + (self.work_size(length) - self._spare_size())
        block = self._block(self.vectors, 64, self._second, self._second, 1)
        array = points * size
        for term, (a, b) in enumerate(pairs):
            padded = work + self.work_size(length) if term else work
            with k.step("evaluate"):
                for j, half in enumerate((a, a + size, b, b + size)[: 2 if self.squares else 4]):
                    count = length // 2 if j % 2 else ceil_div(length, 2)
                    k.call(self._forward(count, 2), values + j * array, half, spare, padded)
                if self.squares:
                    Span(2 * array, self.vectors.kind).copy(values + 2 * array, values)
                k.call(self._forward(length // 2, 2, 1), shifted, b + size, spare, padded)
            is_last = term == len(pairs) - 1
            with k.step("multiply, and start to interpolate" if is_last else "multiply"):
                for i in k.loop(blocks):
                    at, first = i * self._second * wide, self._order(k, blocks, i)
                    k.call(self._pointwise(term > 0), work + at, values, shifted, spare, first)
                    for result in results if is_last else ():
                        k.call(block, result + at, result + at)
        with k.step("interpolate"):
            for j, result in enumerate(results):
                k.call(self._interpolate, values + j * wide, result, spare)
            if length < points:
                Span(2 * length * wide, self.vectors.kind).copy(r, values)
