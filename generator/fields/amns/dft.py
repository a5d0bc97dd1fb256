"""Products of polynomials in Lagrange form: evaluate, multiply point by point, interpolate.

X has order 2n, so for a power of two L that divides 2n, the L-th roots of unity are rotations of
the digits. Nothing is reduced on the way. The second transform then gives exactly L times each
coefficient, and shifts take the L out. A factor may have L / 2 + 1 coefficients: the top one of
the product wraps round, and is worked out apart.

A sum of products stays in Lagrange form until its last term, and so is interpolated only once. A
*prepared* factor is its values, followed by its top coefficient if that of a product wraps round.
"""

from collections.abc import Collection
from functools import cache, cached_property
from typing import Self

from ...algebra.integers import ceil_div
from ...ir import Buffer, Builder, Index, Kernel, Pointer, Value
from ..large_prime.polynomials import ExtensionProduct, Pairs
from ..memory import Span, offset_table
from .butterflies import block_transform, longest_block
from .digits import AmnsDigits

_SETUP_OPERATIONS = 300  # an estimate for the calls and loops of one product, at any length


def _reversed_bits(count: int) -> list[int]:
    return (
        [0] if count == 1 else [2 * i + odd for odd in (0, 1) for i in _reversed_bits(count // 2)]
    )


def fits(points: int, dimension: int, length: int, digit: int) -> bool:
    """Tells whether such an FFT exists, and no word overflows for digits of at most this."""
    before_shift = points // 2 * (length + 1) * dimension * digit**2
    return 2 * dimension % points == 0 and length * digit < 2**31 and before_shift < 2**63


class AmnsFft(ExtensionProduct):
    name = "dft"
    ring: AmnsDigits
    _kernel_name = "fft_product"
    _interleaved = 1  # how many polynomials have their coefficients in turns in a product
    _forward_count, _point_products = 2, 1  # the transforms of a product, and its terms at a point

    def __init__(self, ring: AmnsDigits, points: int) -> None:
        super().__init__(ring)
        self.points, self.vectors = points, ring.vectors
        self.description = f"an FFT of {points} points"
        self._first = longest_block(self.vectors, 32, points)
        self._second = longest_block(self.vectors, 64, points // 2)
        # So many points are doubled in one go that no load waits for a recent store.
        self._batch = 1 << (ring.target.cpu.pending_store_bytes // ring.wide_size // 2).bit_length()
        self._block = cache(block_transform)
        self._forward = cache(self._evaluate)
        self._pointwise = cache(self._pointwise_kernel)

    def squaring(self) -> Self:
        return self._for_squares()

    def _point_cycles(self) -> float:
        return self.ring.prices.product - self._call_cycles

    def _price(self, forward: int, products: int, inverse: int) -> float:
        """Returns the cycles of so many transforms, and of so many products at each point."""
        prices, levels = self.ring.prices, self.points.bit_length() - 1

        def transform(block: int, each_sum: float) -> float:
            """A level in memory stores each point twice."""
            return each_sum * (2 * levels - 1.5 * (block.bit_length() - 1) + 1)

        sums = forward * transform(self._first, prices.factor_sum)
        sums += inverse * transform(self._second, prices.wide_sum)
        setup = inverse * _SETUP_OPERATIONS / self.ring.target.cpu.sustained_issue
        return self.points * (products * self._point_cycles() + sums) + setup

    def price(self, length: int) -> float:
        return self._price(self._forward_count, self._point_products, self._interleaved)

    def further_term_price(self) -> float:
        """Returns the cycles of each term of a sum after the first."""
        additions = self._interleaved * self.points * self.ring.prices.wide_sum
        return self._price(self._forward_count, self._point_products, 0) + additions

    def can_sum(self, terms: int, length: int) -> bool:
        """Tells whether the inverse transform has room for so many products of whole elements."""
        weight = terms * self.vectors.dimension * self.ring.rho**2
        return self.points // 2 * (length + self._interleaved) * weight < 2**63

    def sum_work_size(self, length: int) -> int:
        """A sum pads its factors apart, since the rest of the work holds the earlier terms."""
        return self.work_size(length) + self.points * self.ring.size

    def prepared_size(self, length: int) -> int:
        """Returns the bytes of a prepared factor, or 0 if there is no such form."""
        return (self.points + 1 if 2 * length > self.points else self.points) * self.ring.size

    def _doubled_size(self) -> int:
        """Returns the bytes in which a level rotates its points."""
        return self._batch * self.vectors.doubled_size(64)

    def _points_spare_size(self) -> int:
        return self._second * self.vectors.doubled_size(32)

    def _spare_size(self) -> int:
        return max(self._doubled_size(), self._points_spare_size())

    def work_size(self, length: int) -> int:
        arrays = 1 if 2 * length >= self.points else 2
        return arrays * self.points * self.ring.wide_size + self._spare_size()

    def _level(self, x: Pointer, spare: Pointer, half: int, lane: int, out: Pointer | None) -> None:
        """Joins transforms of `half` points. With `out`, it is the last of the inverse."""
        k, v = x.offset.builder, self.vectors
        size, pitch, batch = v.size(lane), v.doubled_size(lane), min(half, self._batch)
        turn = v.dimension // half * lane // 8
        for group in k.loop(self.points * size, stride=2 * half * size):
            for first in k.loop(half, stride=batch):
                start = Index.of((group + first * size).value())
                for i in k.loop(batch):
                    v.double(spare + i * pitch, x + start + (i + half) * size, lane, (1, -1))
                for i in k.loop(batch):
                    at = Index.of((start + i * size).value())
                    turned = spare + Index.of((first * turn + i * (pitch + turn)).value())
                    for part in v.parts(k, lane):
                        u, w = (x + at + part).load(v.kind), (turned + part).load(v.kind)
                        low, high = self._shifted(u, w) if out else (u.add(w, lane), u.sub(w, lane))
                        (self._result(x, out, at) + part).store(low)
                        (self._result(x, out, at + half * size) + part).store(high)

    def _result(self, x: Pointer, out: Pointer | None, at: Index) -> Pointer:
        """Returns where a level writes the point that lay at this offset."""
        return out + at * self._interleaved if out else x + at

    def _shifted(self, u: Value, w: Value) -> tuple[Value, Value]:
        """Returns (u + w) / L and (u - w) / L. A bias makes the shifts unsigned."""
        shift = self.points.bit_length() - 2
        u, w = ((x ^ x.type.repeat(2**63, 64)) >> shift for x in (u, w))
        mean = (u + w) >> 1
        return mean - 2 ** (63 - shift), u - mean

    def _order(self, k: Builder, blocks: int, i: Index) -> Index:
        table = offset_table(
            k, f"order_{blocks}", _reversed_bits(blocks), "Numbers with bits reversed."
        )
        return (table + 4 * i).load_index(4)

    def _evaluate(self, length: int, stride: int = 1, shift: int = 0) -> Kernel:
        """The polynomial is x^shift times that of `length` coefficients that lie `stride` apart."""
        size, blocks, kind = self.ring.size, self.points // self._first, self.vectors.kind
        name, what = f"evaluate_{length}", f"a polynomial of {length} coefficients"
        if stride > 1:
            name, what = f"{name}_by_{stride}", f"{what}, {stride} apart,"
        if shift:
            name, what = f"{name}_shifted", f"x^{shift} times {what}"
        k = Builder(
            name,
            f"r = the values of {what} at {self.points} roots of 1.",
            layout=f"Digits grow by a factor of {length} at most, and fit 32 bits.",
        )
        r, a = k.output("r", self.points * size), k.input("a", ((length - 1) * stride + 1) * size)
        spare, count = k.output("spare", self._spare_size()), ceil_div(shift + length, blocks)
        if shift or length % blocks:
            padded = k.output("padded", count * blocks * size)
            k.clear(padded, shift * size, kind)
            run = size if stride > 1 else length * size
            for at in k.loop(length * size, stride=run):
                Span(run, kind).copy(padded + shift * size + at, a + at * stride)
            k.clear(
                padded + (shift + length) * size, (count * blocks - shift - length) * size, kind
            )
            a, stride = padded, 1
        else:
            k.output("padded", 0)
        block = self._block(self.vectors, 32, self._first, count, blocks * stride)
        for i in k.loop(blocks):
            source = a + self._order(k, blocks, i) * (stride * size)
            k.call(block, r + i * self._first * size, source)
        for level in range(blocks.bit_length() - 1):
            self._level(r, spare, self._first << level, 32, None)
        return k.finish()

    def _place(self, first: Index, i: Index) -> Index:
        """Returns where value i of a block lies among the values at all points."""
        blocks = self.points // self._second
        return ((self.points - first - i * blocks) & (self.points - 1)) * self.ring.size

    def _multiply_points(
        self, r: Pointer, a: Pointer, b: Pointer, spare: Pointer, first: Index, add: bool
    ) -> None:
        k, v, pitch = first.builder, self.vectors, self.vectors.doubled_size(32)
        for i in k.loop(self._second):
            v.double(spare + i * pitch, b + self._place(first, i), 32, (-1, 1))
        for i in k.loop(self._second):
            result = r + i * self.ring.wide_size
            v.product(result, a + self._place(first, i), spare + i * pitch, add)

    def _pointwise_kernel(self, add: bool) -> Kernel:
        """The inverse transform is the same one, on the points taken backwards."""
        v, size, count = self.vectors, self.ring.size, self._second
        blocks = self.points // count
        k = Builder(
            "add_pointwise" if add else "pointwise",
            f"r[i] {'+=' if add else '='} a[j] * b[j] at j = -first - {blocks} i, "
            f"for i < {count}; not reduced.",
            layout=f"Products modulo X^{v.dimension} + 1.",
        )
        r = (k.inout if add else k.output)("r", count * self.ring.wide_size)
        a, b = (k.input(name, self.points * size) for name in "ab")
        spare = k.output("spare", self._points_spare_size())
        self._multiply_points(r, a, b, spare, k.count("first"), add)
        return k.finish()

    @cached_property
    def _interpolate(self) -> Kernel:
        size, count = self.points * self.ring.wide_size, self._second
        k = Builder(
            "interpolate",
            f"r = the coefficients, from the transforms of blocks of {count} values in x.",
            layout=f"Digits of 64 bits, which reach {self.points // 2} times those of r.",
        )
        if self._interleaved > 1:
            k.notes.append(("Result", f"Its coefficients lie {self._interleaved} apart."))
            gaps = (self._interleaved - 1) * (size - self.ring.wide_size)
            r, x = k.inout("r", size + gaps), k.inout("x", size)
        else:
            r = k.output("r", size)
            x = k.inout("x", size, r)
        spare = k.output("spare", self._spare_size())
        for level in range(count.bit_length() - 1, self.points.bit_length() - 1):
            self._level(x, spare, 1 << level, 64, r if 2 << level == self.points else None)
        return k.finish()

    def _kernel(self, length: int) -> Kernel:
        k, r, a, b, work = self._start(self._kernel_name, length, f"By {self.description}.")
        self.sum_products(r, [(a, b)], work, length)
        return k.finish()

    def prepare(self, r: Pointer, a: Pointer, length: int) -> None:
        k, size, forward = r.offset.builder, self.ring.size, self._forward(length)
        spare, padded = (
            k.scratch(param.name, param.size or self.vectors.kind.size)
            for param in forward.params[2:]
            if isinstance(param, Buffer)
        )
        k.call(forward, r, a, spare, padded)
        if 2 * length > self.points:
            self.ring.span(1).copy(r + self.points * size, a + (length - 1) * size)

    def sum_products(
        self, r: Pointer, pairs: Pairs, work: Pointer, length: int, prepared: Collection[int] = ()
    ) -> None:
        """Sets r to the unreduced sum of products of polynomials of `length` coefficients.

        Factors are numbered through all the pairs. Those in `prepared` need no evaluation.
        """
        k, ring, points, wide = r.offset.builder, self.ring, self.points, self.ring.wide_size
        blocks, roomy = points // self._second, 2 * length >= points
        spare = work + (self.work_size(length) - self._spare_size())
        values = r if roomy else work + points * wide
        block = self._block(self.vectors, 64, self._second, self._second, 1)

        def evaluated(term: int, side: int) -> Pointer:
            if 2 * term + side in prepared:
                return pairs[term][side]
            place = values + side * points * ring.size
            padded = work + self.work_size(length) if term else work
            k.call(self._forward(length), place, pairs[term][side], spare, padded)
            return place

        def highest(term: int, side: int) -> Pointer:
            index = points if 2 * term + side in prepared else length - 1
            return pairs[term][side] + index * ring.size

        for term in range(len(pairs)):
            with k.step("evaluate"):
                a = evaluated(term, 0)
                b = a if self.squares else evaluated(term, 1)
            is_last = term == len(pairs) - 1
            with k.step("multiply, and start to interpolate" if is_last else "multiply"):
                for i in k.loop(blocks):
                    part, first = work + i * self._second * wide, self._order(k, blocks, i)
                    k.call(self._pointwise(term > 0), part, a, b, spare, first)
                    if is_last:
                        k.call(block, part, part)
        with k.step("interpolate"):
            k.call(self._interpolate, values, work, spare)
            if not roomy:
                Span(2 * length * wide, self.vectors.kind).copy(r, values)
        if 2 * length > points:
            with k.step("the coefficient that wrapped round"):
                top = r + points * wide
                for term in range(len(pairs)):
                    kernel = ring.add_product if term else ring.product
                    k.call(kernel, top, highest(term, 0), highest(term, 1))
                ring.add_wide(r, [(-1, top)])
                k.clear(top + wide, wide, self.vectors.kind)
