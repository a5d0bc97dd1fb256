"""A matrix of digits times a matrix of m-vectors.

A row of the product is a sum of whole rows, each times a digit. So a row is just a long string of
elements, and no lane is lost where m does not fill a word. A kernel keeps a *tile* of the product
in registers, a few words of a few rows, and goes down a *panel* of the matrix, some of its rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from ...algebra.integers import ceil_div, round_up
from ...fields.digits.scaling import Scaling
from ...ir import Builder, Carried, Index, Kernel, Pointer, Table, Type, Value

DIGIT_SLACK = 8  # the most digits whose factors share a word
_MOST_WORDS = 8  # of a tile
_TRIP_COST, _FACTOR_COST = 3, 0.5  # in operations: going to the next row, and loading a factor


@dataclass(frozen=True)
class FactorMatrix:
    """These are the factors of a matrix of digits. A *unit* is the rows that share factors.

    A factor of several columns starts at every column, so a product may start at any.
    """

    scaling: Scaling
    rows: int
    columns: int

    @property
    def units(self) -> int:
        return ceil_div(self.rows, self.scaling.together)

    @property
    def pitch(self) -> int:
        """Returns the bytes from one unit to the next."""
        return (round_up(self.columns, DIGIT_SLACK) + DIGIT_SLACK) * self.scaling.factor_size

    @property
    def size(self) -> int:
        return self.units * self.pitch

    @property
    def columns_at_once(self) -> int:
        """A product takes so many in a trip. Ternary logic adds two terms to a sum in one step."""
        field = self.scaling.field
        return self.scaling.depth * (2 if field.target.has("ternary", field.kind, 1) else 1)

    def kernel(self, name: str) -> Kernel:
        """Builds (factors, digits, count). Both pointers may start at a later column."""
        scaling, kind = self.scaling, self.scaling.field.kind
        k = Builder(
            name,
            f"the factors of `count` columns of a matrix of {self.rows} by {self.columns} digits",
            layout=f"A digit takes a byte, and a factor {scaling.factor_size}. Up to {DIGIT_SLACK} "
            "more columns are read and written.",
            method=scaling.method,
        )
        factors, digits, count = (
            k.output("factors", None),
            k.input("digits", None),
            k.count("count"),
        )
        step = max(1, kind.size // scaling.factor_size)

        def spread(at: Pointer) -> Value:
            if step == 1:
                return scaling.field.scalar(at, None)
            picks = [i // scaling.factor_size for i in range(kind.size)]
            return at.load_splat(kind, DIGIT_SLACK).lookup(scaling.field.repeated(k, picks, 8))

        def prepare(unit: Index | int, places: int) -> None:
            for column in k.loop(count, stride=step, expected=self.columns / step):
                first = digits + unit * (scaling.together * self.columns) + column
                block = product(range(places), range(scaling.depth))
                words = scaling.factor_words(
                    [spread(first + i * self.columns + j) for i, j in block]
                )
                (factors + unit * self.pitch + column * scaling.factor_size).store_words(words)

        whole, rest = divmod(self.rows, scaling.together)
        for unit in k.loop(whole):
            prepare(unit, scaling.together)
        if rest:
            prepare(whole, rest)
        return k.finish()


@dataclass(frozen=True)
class _Panel:
    """These are the arguments of a product's kernel."""

    r: Pointer
    factors: Pointer
    rows: Pointer
    first: Index
    count: Index


def _least(a: Index, b: Index) -> Index:
    return Index.of((a < b).select(a, b).value())


@dataclass(frozen=True)
class Product:
    """This is r += a b, where a is `factors`, and a whole row of b has `length` bytes.

    The rows of r are `pitch` bytes apart. If b is triangular, each of its rows is `shrink` bytes
    shorter than the one before. Nothing after the last row of b is read.
    """

    name: str
    factors: FactorMatrix
    length: int
    pitch: int
    shrink: int = 0

    @cached_property
    def _shape(self) -> tuple[int, int]:
        """Returns the units and the words of the tile that takes the fewest operations."""
        scaling, total = self.factors.scaling, self.factors.units
        kind = scaling.field.kind
        room = scaling.field.target.registers(kind) - scaling.other_registers
        row = ceil_div(self.length, kind.size)
        word_cost = kind.size // scaling.field.target.widest_unaligned.size or 1  # of its load

        def fits(units: int, words: int) -> bool:
            # A single unit needs no word for longer than its own product.
            held = words * self.factors.columns_at_once // scaling.depth if units > 1 else 2
            sums = units * words * scaling.together
            return sums + held * scaling.word_registers <= room

        def cost(shape: tuple[int, int]) -> float:
            (units, words), loads = shape, ceil_div(scaling.factor_size, 16) * _FACTOR_COST
            groups, tiles = ceil_div(total, units), ceil_div(row, words)
            shared = groups * (tiles * _TRIP_COST + row * (word_cost + scaling.split_cost))
            own = total * (tiles * loads + row * 2 * scaling.word_registers)
            masked = words / row if self.shrink else 0  # half a tile of a mean row
            second_kernel = 0.02 if total % units else 0
            return (shared + own) * (1 + masked + second_kernel)

        most = min(row, _MOST_WORDS if kind.is_vector else 1)
        shapes = [(units, words) for units in range(1, total + 1) for words in range(1, most + 1)]
        return min((shape for shape in shapes if fits(*shape)), key=cost)

    def _start(self, name: str, rows: int, method: str) -> tuple[Builder, _Panel]:
        shape = "is triangular, with" if self.shrink else "has"
        layout = f"b {shape} rows of {self.length} bytes. Those of r are {self.pitch} apart."
        if self.shrink:
            layout += " `rows` is where row `first` would start if it were whole."
        k = Builder(
            name,
            f"r += a b for {rows} row{'s' if rows > 1 else ''} of a, and `count` rows of b from "
            "row `first` on",
            layout=layout,
            method=method,
        )
        buffers = k.inout("r", None), k.input("factors", None), k.input("rows", None)
        return k, _Panel(*buffers, k.count("first"), k.count("count"))

    def kernel(self) -> Kernel:
        """Builds (r, factors, rows, first, count)."""
        units, total = self._shape[0], self.factors.rows
        group = units * self.factors.scaling.together
        if group >= total:
            return self._group_kernel(self.name, total)
        k, p = self._start(self.name, total, f"{group} rows at a time.")

        def call(number: Index | int, rows: int) -> None:
            r, factors = p.r + number * (group * self.pitch), number * (units * self.factors.pitch)
            callee = self._group_kernel(f"{self.name}_{rows}", rows)
            k.call(callee, r, p.factors + factors, p.rows, p.first, p.count)

        for number in k.loop(total // group):
            call(number, group)
        if total % group:
            call(total // group, total % group)
        return k.finish()

    def _group_kernel(self, name: str, rows: int) -> Kernel:
        scaling, words = self.factors.scaling, self._shape[1]
        kind = scaling.field.kind
        width = words * kind.size
        k, panel = self._start(
            name, rows, f"{scaling.method} A tile has {width} bytes of each row."
        )
        whole, rest = divmod(self.length, width)
        for tile in k.loop(whole):
            self._add_tile(panel, rows, tile, kind, range(0, width, kind.size), kind.size)
        if rest:
            kind = scaling.field.holding(rest).kind
            size = min(rest, kind.size)
            starts = [min(at, rest - size) for at in range(0, rest, size)]
            self._add_tile(panel, rows, k.index(whole), kind, starts, size)
        return k.finish()

    def _add_tile(
        self, panel: _Panel, rows: int, tile: Index, kind: Type, starts: Sequence[int], size: int
    ) -> None:
        """The tile has a word of `size` bytes at each start. The last two may overlap."""
        k, scaling, together = tile.builder, self.factors.scaling, self.factors.scaling.together
        width, units = self._shape[1] * scaling.field.kind.size, ceil_div(rows, together)
        count, many = units * len(starts) * together, self.factors.columns_at_once

        def begin(*indexes: Index) -> Carried:
            return k.variables(*[k.const(kind, 0)] * count, *indexes)

        def add_rows(
            sums: Carried, first: Index, lines: Sequence[Pointer], masks: Pointer | None = None
        ) -> None:
            """`lines` are the tile's shares of the rows from `first` on."""
            splits = {}
            for at in starts:
                words = [(line + at).load(kind, size) for line in lines]
                if masks is not None:
                    words = [word & (masks + at).load(kind) for word in words]
                words += [k.const(kind, 0)] * (-len(words) % scaling.depth)
                for i in range(0, len(words), scaling.depth):
                    splits[at, i] = scaling.split(words[i : i + scaling.depth])
            for place, (unit, at) in enumerate(product(range(units), starts)):
                factors = panel.factors + unit * self.factors.pitch + first * scaling.factor_size
                for i in range(0, len(lines), scaling.depth):
                    terms = scaling.terms(factors + i * scaling.factor_size, splits[at, i])
                    for j, term in enumerate(terms, place * together):
                        sums[j] = sums.values[j] ^ term

        def store(sums: Carried) -> None:
            parts = (sums.values[at : at + together] for at in range(0, count, together))
            for unit in range(units):
                collected = zip(*(scaling.collect(next(parts)) for _ in starts), strict=True)
                for row, words in zip(range(unit * together, rows), collected, strict=False):
                    places = [panel.r + row * self.pitch + tile * width + at for at in starts]
                    totals = [a ^ at.load(kind, size) for a, at in zip(words, places, strict=True)]
                    for at, total in zip(places, totals, strict=True):
                        at.store(total, size)

        def in_whole_trips(number: Index) -> Index:
            return number & -many if many > 1 else number

        if not self.shrink:
            sums, top = begin(), panel.rows + tile * width
            whole = in_whole_trips(panel.count)
            for i in k.loop(whole, sums, stride=many):
                add_rows(sums, panel.first + i, [top + (i + j) * self.length for j in range(many)])
            for i in k.loop(panel.count - whole, sums):
                add_rows(sums, panel.first + whole + i, [top + (whole + i) * self.length])
            store(sums)
            return

        def next_lines(sums: Carried, number: int) -> list[Pointer]:
            at, step, lines = sums.index(count), sums.index(count + 1), []
            for _ in range(number):
                lines.append(panel.rows + at)
                at, step = at + step, step - self.shrink
            sums[count], sums[count + 1] = at, step
            return lines

        bounds, end = k.table(self._bounds(width)) + tile * 4, panel.first + panel.count
        covering, touching = bounds.load_index(2), (bounds + 2).load_index(2)
        with k.when(touching > panel.first):
            covered = _least((covering < panel.first).select(panel.first, covering), end)
            whole = in_whole_trips(covered - panel.first)
            sums = begin(tile * width, self.length - (panel.first + 1) * self.shrink)
            with k.step("the rows that cover the tile"):
                for i in k.loop(whole, sums, stride=many):
                    add_rows(sums, panel.first + i, next_lines(sums, many))
            with k.step("the rows that are left, or start within it"):
                doc = "Masks that clear the first bytes of a tile."
                masks = k.table(Table(f"row_masks_{width}", bytes(width) + b"\xff" * width, doc))
                middle = panel.first + whole
                for i in k.loop(_least(touching, end) - middle, sums):
                    lead = tile * width - (middle + i) * self.shrink
                    if many > 1:  # a row that was left over covers the tile
                        lead = _least(lead, k.index(0))
                    add_rows(sums, middle + i, next_lines(sums, 1), masks + width + lead)
            store(sums)

    def _bounds(self, width: int) -> Table:
        numbers = [
            number
            for at in range(0, self.length, width)
            for number in (at // self.shrink + 1, ceil_div(at + width, self.shrink))
        ]
        doc = "For each tile, how many rows cover it, and how many reach into it."
        return Table.of_numbers(f"rows_of_tiles_{self.length}_{width}", numbers, 2, doc)
