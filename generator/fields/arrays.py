"""The code of the functions on arrays, for every representation.

Each takes whole blocks of the field's lanes, and then ever fewer elements at a time, so that no
access passes the end. A representation overrides the methods for which it has a better way.
"""

from collections.abc import Callable, Iterator, Sequence
from math import gcd, inf
from operator import or_

from ..algorithms.batch_inversion import invert_all, row_length
from ..algorithms.counting import folded
from ..ir import W64, Carried, Index, Pointer, Table, Value
from .memory import Span
from .pricing import product_price
from .protocol import Arithmetic, Field, Form, Reduced, Wide

_SHORT_CYCLES = 12  # a block that takes no longer is worth several copies of its code
_INTERLEAVED = 4  # short blocks in one trip of a loop

# The offset of a block, and how many elements it has.
Block = tuple[Index, int]


def step_sizes(width: int, cycles: float, interleaved: int = _INTERLEAVED) -> list[int]:
    """Returns how many elements each loop takes on a trip, if a full block costs these cycles.

    The last is 1 if the code is so short that a call for a single element would not pay.
    """
    narrower = [width // 8] if width >= 32 else []
    if cycles > _SHORT_CYCLES:
        return [width, *narrower]
    return list(dict.fromkeys([interleaved * width, width, *narrower, 1]))


def steps(
    count: Index, size: int, sizes: Sequence[int], width: int, state: Carried | None = None
) -> Iterator[list[Block]]:
    """Loops over `count` elements of `size` bytes, but for fewer than sizes[-1] at the end.

    `sizes` are falling powers of two. Each trip gets its blocks of at most `width` elements.
    """
    k, left = count.builder, count
    for group in sizes:
        rest = count & (group - 1) if group > 1 else k.index(0)
        done, block = (count - left) * size, min(group, width)
        for at in k.loop((left - rest) * size, state, stride=group * size):
            yield [(done + at + i * size, block) for i in range(0, group, block)]
        left = rest


def left_over(count: Index, size: int, group: int) -> Iterator[Index]:
    """Loops over the offsets of the elements that come after the last whole group."""
    k = count.builder
    if group > 1:
        rest = count & (group - 1)
        with k.step("elements left over"):
            for at in k.loop(rest * size, stride=size):
                yield (count - rest) * size + at


def _note(count: Index, method: str) -> None:
    count.builder.notes.append(("Method", method))


class ArrayCode:
    """A result may be one of the arrays that it is made from, but overlaps none in another way."""

    span: Span

    def __init__(self, field: Field) -> None:
        self.field = field

    def _offsets(self, count: Index) -> Iterator[Index]:
        return count.builder.loop(count * self.field.size, stride=self.field.size)

    def _is_long(self, lanes: Arithmetic) -> bool:
        """Tells whether a product is too long to be worth a further copy of its code."""
        return lanes is self.field.lanes and not self.field.inline

    def _product_steps(self, lanes: Arithmetic) -> list[int]:
        cycles = inf if self._is_long(lanes) else product_price(self.field.target, lanes).throughput
        return step_sizes(lanes.width, cycles, _INTERLEAVED if lanes.size <= W64.size else 2)

    def _describe(self, count: Index, lanes: Arithmetic, sizes: Sequence[int]) -> None:
        _note(count, f"{sizes[0]} at a time. {lanes.method or self.field.method}")

    def mul_many(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        k, lanes, mul = count.builder, self.field.array_lanes.products, self.field.operations.mul
        sizes = self._product_steps(lanes)
        self._describe(count, lanes, sizes)
        if self._is_long(lanes) and lanes.width == 1:
            for at in self._offsets(count):
                k.call(mul, r + at, a + at, b + at)
            return
        for blocks in steps(count, lanes.size, sizes, lanes.width):
            products = [lanes.mul_at(a + at, b + at, n) for at, n in blocks]
            for (at, n), product in zip(blocks, products, strict=True):
                lanes.store_first(r + at, product, n)
        for at in left_over(count, lanes.size, sizes[-1]):
            k.call(mul, r + at, a + at, b + at)

    def dot(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        k, ways = count.builder, self.field.array_lanes
        lanes = ways.sums or ways.products
        total, size = Carried(lanes.zero(k, Form.WIDE)), lanes.size
        _note(count, f"Products are summed, {lanes.width} at a time, then reduced.")

        def term(x: Reduced, y: Reduced) -> Wide:
            return lanes.multiply(lanes.prepare(x), lanes.prepare(y))

        if lanes.width == 2 and self._is_long(lanes):
            # One copy of a long product: a last element alone fills both lanes, and one is cleared.
            for i in k.loop(count, total, stride=2):
                paired = (i + 1 < count).bit()
                places = i * size, (i + paired) * size
                x, y = (lanes.load_lanes([array + at for at in places]) for array in (a, b))
                both = [lanes.mask(k.const(W64, -1))], [lanes.mask(-paired.data())]
                (kept,) = lanes.mix(*both, [0, 2])
                total.values = lanes.accumulate(total.values, term([v & kept for v in x], y))
        else:
            if lanes.terms_at_once:
                sizes = step_sizes(lanes.width, 0, lanes.terms_at_once)
            else:
                sizes = list(dict.fromkeys([*self._product_steps(lanes), 1]))
            for blocks in steps(count, size, sizes, lanes.width, total):
                terms = [term(*(lanes.load_first(x + at, n) for x in (a, b))) for at, n in blocks]
                total.values = lanes.accumulate(total.values, lanes.total(terms))
        lanes.store_lane(r, lanes.sum_lanes(lanes.reduce(total.values)))

    def scale_add(self, r: Pointer, c: Pointer, a: Pointer, count: Index) -> None:
        lanes = self.field.array_lanes.scaling
        if self._is_long(lanes):
            self._scale_add_in_rows(r, c, a, count)
            return
        is_short = lanes.width >= 8 and lanes.element_count <= 2
        sizes = step_sizes(lanes.width, 0, 2) if is_short else self._product_steps(lanes)
        _note(count, f"{sizes[0]} at a time, with c prepared once.")
        factor = lanes.factor(c)
        for blocks in steps(count, lanes.size, list(dict.fromkeys([*sizes, 1])), lanes.width):
            terms = [lanes.scale(factor, lanes.load_first(a + at, n)) for at, n in blocks]
            for (at, n), term in zip(blocks, terms, strict=True):
                lanes.store_first(r + at, lanes.add(lanes.load_first(r + at, n), term), n)

    def _scale_add_in_rows(self, r: Pointer, c: Pointer, a: Pointer, count: Index) -> None:
        k, operations, size = count.builder, self.field.operations, self.field.size
        row = row_length(size)
        _note(count, f"By mul_many and add_many, {row} at a time.")
        factors, terms = k.scratch("factors", row * size), k.scratch("terms", row * size)
        for at in k.loop(row * size, stride=size):
            self.span.copy(factors + at, c)
        for i in k.loop(count, stride=row):
            n = (count - i < row).select(count - i, row) if row > 1 else 1
            k.call(operations.mul_many, terms, factors, a + i * size, n)
            k.call(operations.add_many, r + i * size, r + i * size, terms, n)

    def _word_by_word(
        self, count: Index, word_size: int, step: Callable[[Index, int], None]
    ) -> None:
        """Covers the bytes of an array, whichever elements they are of, by step(offset, bytes)."""
        unit = gcd(self.field.size, word_size)
        units, width = count * (self.field.size // unit), word_size // unit
        _note(count, f"The coefficients of all elements alike, {word_size} bytes at a time.")
        for blocks in steps(units, unit, step_sizes(width, 0, 2), width):
            for at, n in blocks:
                step(at, n * unit)

    def _termwise(self, name: str, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        lanes, word = self.field.array_lanes.coefficients, self.field.target.widest

        def exclusive_or(at: Index, size: int) -> None:
            (r + at).store((a + at).load(word, size) ^ (b + at).load(word, size), size)

        def in_lanes(at: Index, size: int) -> None:
            assert lanes is not None
            x, y = (lanes.load_first(array + at, size // lanes.size) for array in (a, b))
            lanes.store_first(r + at, getattr(lanes, name)(x, y), size // lanes.size)

        if self.field.characteristic == 2:
            self._word_by_word(count, word.size, exclusive_or)
        elif lanes is not None:
            self._word_by_word(count, lanes.width * lanes.size, in_lanes)
        else:
            for at in self._offsets(count):
                count.builder.call(getattr(self.field.operations, name), r + at, a + at, b + at)

    def add_many(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        self._termwise("add", r, a, b, count)

    def sub_many(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        self._termwise("sub", r, a, b, count)

    def inv_many(self, r: Pointer, a: Pointer, count: Index) -> None:
        invert_all(self.field, r, a, count)

    def _conversion_steps(
        self, count: Index, lanes: Arithmetic, state: Carried | None = None
    ) -> Iterator[Block]:
        """Loops over blocks, each given by the number of its first element."""
        sizes = list(dict.fromkeys([*step_sizes(lanes.width, inf), 1]))
        _note(count, f"{lanes.width} at a time.")
        return (blocks[0] for blocks in steps(count, 1, sizes, lanes.width, state))

    def from_bytes_many(self, r: Pointer, source: Pointer, count: Index) -> Value:
        """Returns a mask that is set if any encoding is not canonical. Each such one gives 0."""
        k, field, lanes = count.builder, self.field, self.field.array_lanes.plain
        if lanes is None or field.foreign_basis:
            refused = k.variables(k.const(W64, 0))
            for i in k.loop(count, refused):
                places = r + i * field.size, source + i * field.encoded_size
                refused[0] = refused.values[0] | k.call_value(field.operations.from_bytes, *places)
            return refused.values[0]
        refused = k.variables(k.const(lanes.kind, 0))
        for i, n in self._conversion_steps(count, lanes, refused):
            encodings = lanes.load_first(source + i * field.encoded_size, n, encoded=True)
            bad = lanes.is_not_canonical(encodings)
            elements = lanes.from_encoding([x.without(bad) for x in encodings])
            lanes.store_first(r + i * field.size, elements, n)
            refused[0] = refused.values[0] | bad
        return ~folded(refused.values[0], W64, or_).eq(0)

    def to_bytes_many(self, out: Pointer, a: Pointer, count: Index) -> None:
        k, field, lanes = count.builder, self.field, self.field.array_lanes.plain
        if lanes is None or field.foreign_basis:
            for i in k.loop(count):
                k.call(field.operations.to_bytes, out + i * field.encoded_size, a + i * field.size)
            return
        for i, n in self._conversion_steps(count, lanes):
            encodings = lanes.to_encoding(lanes.load_first(a + i * field.size, n))
            lanes.store_first(out + i * field.encoded_size, encodings, n, encoded=True)

    def replace_zeros(
        self, r: Pointer, a: Pointer, x: Pointer, filler: Pointer, count: Index
    ) -> None:
        """Sets r[i] to the one element `filler` where a[i] is 0, and else to x[i]."""
        k, operations, lanes = count.builder, self.field.operations, self.field.array_lanes.plain
        if lanes is None:
            zero = k.table(Table("zero_element", bytes(self.field.size), "The element 0."))
            for at in self._offsets(count):
                is_zero = k.call_value(operations.equal, a + at, zero)
                k.call(operations.select, r + at, x + at, filler, is_zero)
            return
        fillers = lanes.load_splat(filler)
        for i, n in self._conversion_steps(count, lanes):
            at = i * lanes.size
            zeros = lanes.is_zero(lanes.load_first(a + at, n))
            lanes.store_first(r + at, lanes.select(zeros, fillers, lanes.load_first(x + at, n)), n)
