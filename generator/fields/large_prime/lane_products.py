"""Products in an extension, with neighbouring coefficients in the lanes of limbs of 52 bits.

Limb j of all coefficients of a factor lies in one row of memory. A group of the product's
coefficients is then the sum of a[i], broadcast, times the window of b's rows that is i places back.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...algebra.integers import ceil_div, round_up
from ...algebra.odd_field import OddField
from ...ir import Builder, Carried, Index, Kernel, Pointer, Value
from ...targets import Target
from . import lane_numbers as numbers
from .extension import ExtensionField
from .lane_numbers import BITS, COLUMN_ROOM
from .lanes import LimbLanes
from .limbs import Limbs
from .polynomials import ExtensionProduct


def _groups(k: Builder, count: int, width: int) -> Iterator[tuple[Index, int]]:
    """Yields the first coefficient of each group and their number. The last group may be short."""
    for first in k.loop(count - count % width, stride=width):
        yield first, width
    if count % width:
        yield k.index(count - count % width), count % width


class LaneLimbs(Limbs):
    """Limbs whose unreduced coefficients are reduced a group at a time."""

    base_product = "lanes"

    def __init__(self, algebra: OddField, target: Target, growth: int, fold: bool) -> None:
        super().__init__(algebra, target, growth, fold)
        self.lanes = lanes = LimbLanes(self.reduction, self.size)
        self.method, self._group_kernels = lanes.method, cache(self._reduce_groups)
        each = lanes.reduction_cycles * ceil_div(self.degree, lanes.width) / self.degree
        self.prices = self.prices._replace(reduction=each)

    def _reduce_groups(self, group: int) -> Kernel:
        computes = "r[i] = what the unreduced a[i] stands for, for i < count"
        k = self.builder(f"reduce_by_{group}", f"{computes}; {group} divides count")
        r, a, lanes = k.output("r", None), k.input("a", None), self.lanes
        words = self.wide_size // 8
        for i in k.loop(k.count("count"), stride=group):
            with k.step("make it positive"):
                total = numbers.load_words(a + i * self.wide_size, lanes.kind, words, group)
                columns = numbers.add(
                    numbers.from_signed_words(total), lanes.number(k, self.offset)
                )
                count = max(len(columns), numbers.length(2 * self.offset))
                limbs = numbers.normalised(numbers.padded(columns, count))
            lanes.store_first(r + i * self.size, lanes.reduce_number(limbs, 2 * self.offset), group)
        return k.finish()

    def reduce_all(self, r: Pointer, a: Pointer, count: int) -> None:
        k, rest = r.offset.builder, count % self.lanes.width
        if whole := count - rest:
            k.call(self._group_kernels(self.lanes.width), r, a, whole)
        if rest:
            k.call(
                self._group_kernels(rest), r + whole * self.size, a + whole * self.wide_size, rest
            )


class _Rows:
    """Two factors of `length` coefficients in rows of limbs, and their products by windows.

    Each row of b has `margin` places before its coefficients and a group after them. The limbs are
    multiplied in square tiles that fit the registers, so the rows are made up to whole tiles.
    """

    def __init__(self, ring: LaneLimbs, length: int, bound: int, margin: int) -> None:
        self.ring, self.length, self.margin = ring, length, margin
        self.kind, self.width = ring.lanes.kind, ring.lanes.width
        self._registers = ring.target.registers(self.kind)
        self._tiles = ceil_div(numbers.length(bound), (self._registers - 2) // 3)
        self._tile = ceil_div(numbers.length(bound), self._tiles)
        self.limbs = self._tiles * self._tile
        self._a_pitch = 8 * round_up(length, self.width)
        self._b_pitch = 8 * (margin + self.width) + self._a_pitch
        self._columns_at = self.limbs * (self._a_pitch + self._b_pitch)
        self.size = self._columns_at + (2 * self.limbs * self.kind.size if self._tiles > 1 else 0)

    def fits(self) -> bool:
        """Tells whether the columns have room for all terms, and then for a reduction."""
        return 2 * self.limbs * (self.length + 2) < COLUMN_ROOM

    def price(self, terms: int) -> float:
        """Returns the cycles of filling the rows, and of so many windows."""
        filling = self.ring.lanes.move_cycles(2 * self.limbs * ceil_div(self.length, self.width))
        return filling + terms * self.ring.lanes.limb_cycles * self.limbs**2

    def _b_row(self, work: Pointer, j: Index | int) -> Pointer:
        return work + self.limbs * self._a_pitch + j * self._b_pitch + 8 * self.margin

    def write_b(self, work: Pointer, place: Index | int, limbs: Sequence[Value]) -> None:
        for j, limb in enumerate(limbs):
            (self._b_row(work, j) + 8 * place).store(limb)

    def load(self, at: Pointer, count: int) -> list[Value]:
        words = numbers.load_words(at, self.kind, self.ring.count, count)
        return numbers.factor_from_words(words, self.limbs)

    def fill(self, work: Pointer, a: Pointer, b: Pointer) -> None:
        k, size = work.offset.builder, self.ring.size
        with k.step("cut the coefficients into rows of limbs"):
            for first, count in _groups(k, self.length, self.width):
                for j, limb in enumerate(self.load(a + first * size, count)):
                    (work + j * self._a_pitch + 8 * first).store(limb)
                self.write_b(work, first, self.load(b + first * size, count))

    def _add_term(self, columns: list[Value], a: list[Value], b: list[Value]) -> list[Value]:
        """If the registers allow, a term starts from zero, so that it waits for no other."""
        if 4 * self._tile + 2 <= self._registers:
            return numbers.add(columns, numbers.multiply(b, a))
        for j, limb in enumerate(a):
            columns = [*columns[:j], *numbers.add_row(columns[j:], b, limb)]
        return columns

    def group(
        self, work: Pointer, first: Index, start: Index | int, stop: Index | int
    ) -> list[Value]:
        """Returns the columns of the sum of a[i] b[first + lane - i], for i from start to stop."""
        k, kind, tile = first.builder, self.kind, self._tile
        expected = min(self.length, (self.length + self.width) / 2)

        def add_tile(columns: list[Value], u: Index | int, v: Index | int) -> list[Value]:
            a = work + Index.of(k.index(u * self._a_pitch + 8 * start).value())
            b = self._b_row(work, 0) + Index.of((v * self._b_pitch + 8 * (first - start)).value())
            total = Carried(columns)
            for at in k.loop(8 * (stop - start), total, stride=8, expected=expected):
                factor = [(a + at + j * self._a_pitch).load_splat(kind, 8) for j in range(tile)]
                window = [(b + (j * self._b_pitch - at)).load(kind) for j in range(tile)]
                total.values = self._add_term(total.values, factor, window)
            return total.values

        with k.step("sum the products for a group of coefficients"):
            if self._tiles == 1:
                return add_tile(numbers.zeros(k, kind, 2 * tile), 0, 0)
            columns = work + self._columns_at
            k.clear(columns, 2 * self.limbs * kind.size, kind)
            for u in k.loop(self.limbs, stride=tile):
                for v in k.loop(self.limbs, stride=tile):
                    place = columns + (u + v) * kind.size
                    place.store_words(add_tile(place.load_words(kind, 2 * tile), u, v))
            return columns.load_words(kind, 2 * self.limbs)


class LaneSchoolbook(ExtensionProduct):
    """The coefficients of a factor are at most `bound`."""

    name, description = "schoolbook", "the schoolbook method, on windows of coefficients in lanes"
    ring: LaneLimbs

    def __init__(self, ring: LaneLimbs, bound: int) -> None:
        super().__init__(ring)
        self._width = ring.lanes.width
        self._rows: Callable[[int], _Rows] = cache(
            lambda length: _Rows(ring, length, bound, self._width)
        )

    def fits(self, length: int) -> bool:
        return self._rows(length).fits()

    def price(self, length: int) -> float:
        rows, firsts = self._rows(length), range(0, 2 * length - 1, self._width)
        terms = sum(
            min(length, first + self._width) - max(0, first + 1 - length) for first in firsts
        )
        leaving = self.ring.lanes.move_cycles(3 * rows.limbs) * len(firsts)
        return rows.price(terms) + leaving + 4 * self._call_cycles

    def work_size(self, length: int) -> int:
        return self._rows(length).size

    def _kernel(self, length: int) -> Kernel:
        k, r, a, b, work = self._start("lane_product", length, f"By {self.description}.")
        ring, rows, width = self.ring, self._rows(length), self._width
        words = ring.wide_size // 8
        rows.fill(work, a, b)
        for place in (-width, round_up(length, width)):
            rows.write_b(work, place, numbers.zeros(k, rows.kind, rows.limbs))
        for first, count in _groups(k, 2 * length, width):
            start = (first < length).select(0, first + 1 - length)
            stop = (first + width < length).select(first + width, length)
            limbs = numbers.carried(
                rows.group(work, first, start, stop), ceil_div(64 * words, BITS)
            )
            numbers.store_words(r + first * ring.wide_size, numbers.to_words(limbs, words), count)
        return k.finish()


class LaneBinomial(ExtensionField):
    """Multiplies modulo x^m - c for a small c, with c b before b in the rows.

    Then each window wraps round by itself, and a group is reduced as soon as it is summed.
    """

    def __init__(self, field: OddField, ring: LaneLimbs) -> None:
        super().__init__(field, LaneSchoolbook(ring, ring.prime), unreduced=True)
        ((_, self._constant),), m, self._ring = field.tail, field.degree, ring
        self._factor = abs(self._constant) * ring.prime
        self._rows = rows = _Rows(ring, m, self._factor, round_up(m, ring.lanes.width))
        groups, self.scratch_size = ceil_div(m, rows.width), rows.size
        wrapping = ring.lanes.move_cycles(2 * rows.limbs)
        self.price = rows.price(groups * m) + groups * (wrapping + ring.lanes.reduction_cycles)
        self.price += rows.size / rows.kind.size

    def fits(self) -> bool:
        return self._rows.fits()

    @property
    def method(self) -> str:
        return (
            f"By {self.product.description}. The windows wrap round by x^{self.field.degree} = "
            f"{self._constant}. {self.ring.method}"
        )

    def _wrapped(self, b: Pointer, count: int) -> list[Value]:
        """Returns the limbs of a number that is c b modulo p and not negative."""
        k, lanes, rows = b.offset.builder, self._ring.lanes, self._rows
        limbs = lanes.load_first(b, count)
        if self._constant < 0:
            limbs = numbers.subtract(lanes.number(k, lanes.prime), limbs)
            limbs = numbers.propagated(limbs)
        (factor,) = numbers.constant(k, rows.kind, abs(self._constant), 1)
        columns = numbers.add_row(numbers.zeros(k, rows.kind, rows.limbs), limbs, factor)
        return numbers.propagated(list(columns))

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k, lanes, rows, m = r.offset.builder, self._ring.lanes, self._rows, self.field.degree
        work, size = k.scratch("rows", rows.size), self.ring.size
        with k.step("put the multiple of b that wraps round before it"):
            for first, count in _groups(k, m, rows.width):
                rows.write_b(work, first - m, self._wrapped(b + first * size, count))
        rows.fill(work, a, b)
        for first, count in _groups(k, m, rows.width):
            negated = m * max(0, -self._constant)
            columns = numbers.add(rows.group(work, first, 0, m), lanes.offset(k, negated, 0))
            total = lanes.reduce_number(
                columns, (m * abs(self._constant) + negated) * lanes.prime**2
            )
            lanes.store_first(r + first * size, total, count)
