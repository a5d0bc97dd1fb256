"""Gauss-Jordan elimination in constant time, on a system that lies column by column.

Let c be the next column, t the first row with no pivot, and s the first row from t on in which c is
not zero. The *key* of a column is its digit in row t, plus that in row s if s is not t. Each later
column gains its key times (c + e_t) / key(c). That is an invertible map of the rows, and takes c to
e_t. So no row is ever moved, and a step is one sweep over the later columns.

The rows t and s are secret. Both are taken from a *window* of rows that moves down the diagonal. It
misses a pivot of a random system once in 2^120, and the column then counts as free.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

from ...algebra.integers import ceil_div, round_up
from ...fields.digits.binary import BinaryDigitField
from ...ir import V128, W64, Builder, Index, Kernel, Pointer, Table, Type, Value

MOST_COLUMNS, MOST_FREE = 255, 64  # a byte counts the rows, and a signed one those of the window
_SEARCH_BITS = 120
_PART = V128.size  # the rows of a window that one byte shuffle chooses from
_NONE = 0xFF  # in place of a row of the window


@dataclass(frozen=True)
class ColumnSolver:
    """Solves `rows` equations in `columns` unknowns, of which there are at least as many.

    The work space has the columns from `start` on, `stride` bytes apart and with a digit in each
    byte. The right-hand side is one more column. Any bytes may lie before and between them.
    """

    given: BinaryDigitField
    rows: int
    columns: int

    @cached_property
    def field(self) -> BinaryDigitField:
        return self.given.holding(self.rows)

    @property
    def _free(self) -> int:
        return self.columns - self.rows

    @property
    def _parts(self) -> int:
        return ceil_div(min(self._free + _SEARCH_BITS // self.field.bits, self.columns), _PART)

    @property
    def _search(self) -> Type:
        """Returns the type that holds a part of the window, in each 128 bits."""
        return self.field.kind if self.field.kind.is_vector else V128

    @property
    def start(self) -> int:
        return round_up(self._free, self.field.kind.size)

    @property
    def stride(self) -> int:
        return round_up(self.rows, self.field.kind.size)

    @property
    def _words(self) -> dict[int, BinaryDigitField]:
        """Returns where each word of a column starts, and the field in its width.

        The last may be narrower, unless the target would prepare each factor again for that width.
        """
        field, starts = self.field, range(0, self.rows, self.field.kind.size)
        if field.target.has("mul_gf256", field.kind, 8):
            return {at: field.holding(self.rows - at) for at in starts}
        return dict.fromkeys(starts, field)

    @property
    def _pivot_rows(self) -> int:
        """Returns where the work space has a byte for each column: its t, in its window."""
        return self.start + (self.columns + 1) * self.stride + self._parts * _PART

    @property
    def work_bytes(self) -> int:
        return self._pivot_rows + self.columns

    def kernel(self, name: str) -> Kernel:
        """Builds (x, work), which gives 1, or 0 and any digits if the rank is too low.

        An unknown whose column depends on those before it keeps the value that it has in x.
        """
        field, kind, search = self.field, self.field.kind, self._search
        k = Builder(
            name,
            f"solves {self.rows} equations in {self.columns} unknowns; gives 1 if their rank is "
            "full, else 0",
            layout=f"A digit of GF({field.q}) takes a byte. The columns, and then the right-hand "
            f"side, start at byte {self.start} of the work space and are {self.stride} apart.",
            method="Gauss-Jordan elimination by columns, with pivots from a window of "
            f"{self._parts * _PART} rows.",
        )
        x = (k.inout if self._free else k.output)("x", self.columns)
        work = k.inout("work", self.work_bytes)
        matrix, words = work + self.start, self.stride // kind.size
        right = matrix + self.columns * self.stride
        if self._free:
            with k.step("the given values move to the right-hand side"):
                for p in k.loop(self.columns):
                    column = (matrix + p * self.stride).load_words(kind, words)
                    terms = [field.scale(word, x + p) for word in column]
                    right.store_words(field.add(right.load_words(kind, words), terms))
        # The row t is counted from the top, and from the start of the window.
        state = k.variables(k.const(search, 0), k.const(search, search.repeat(self._free, 8)))
        for p in k.loop(self.columns, state):
            row, place = state.values
            is_free = self._eliminate(matrix + p * self.stride, p, row, place)
            state[0] = row.add(is_free, 8).add(1, 8)
            if self._free:
                (work + self._pivot_rows + p).store(place | is_free, 1)
                state[1] = place.add(is_free, 8)
        with k.step("the solution"):
            if self._free:
                for p in k.loop(self.columns):
                    place = (work + self._pivot_rows + p).load_splat(search, 1)
                    digit = self._picker(place)(right + p + -self._free)
                    (x + p).store(digit ^ field.scalar(x + p, None), 1)
            else:
                for at, size in k.pieces(self.rows, kind):
                    (x + at).store((right + at).load(kind), size)
        return k.finish(state.values[0].resize(V128).eq(self.rows, 8).resize(W64) & 1)

    def _numbers(self, k: Builder, part: int) -> Value:
        numbers = int.from_bytes(bytes(range(part * _PART, (part + 1) * _PART)), "little")
        return k.const(self._search, self._search.repeat(numbers, V128.bits))

    def _picker(self, place: Value, other: Value | None = None) -> Callable[[Pointer], Value]:
        """Returns a function from a window to a scalar: its digit at t, plus that at `other`."""
        k, search = place.builder, self._search
        wanted = [(part, place) for part in range(self._free // _PART + 1)]
        if other is not None:
            wanted += [(part, other) for part in range(self._parts)]
        if self.field.has_lookup:
            offsets = [(part, row ^ search.repeat(part * _PART, 8)) for part, row in wanted]
            picks = [(part, row | row.gt(_PART - 1, 8)) for part, row in offsets]
            return lambda window: k.xor_all(
                (window + part * _PART).load_splat(search, _PART).lookup(pick)
                for part, pick in picks
            )
        masks: dict[int, Value] = {}
        for part, row in wanted:
            masks[part] = masks.get(part, k.const(V128, 0)) ^ row.eq(self._numbers(k, part), 8)
        halves = [(part * _PART, mask.resize(W64)) for part, mask in masks.items()]
        halves += [(part * _PART + W64.size, mask.high()) for part, mask in masks.items()]

        def pick_by_masks(window: Pointer) -> Value:
            word = k.xor_all((window + at).load(W64) & mask for at, mask in halves)
            for bits in (32, 16, 8):
                word ^= word >> bits
            return word & 0xFF

        return pick_by_masks

    def _first_nonzero(self, window: Pointer, p: Index, place: Value) -> Value:
        """Returns the row s of the window in every byte, or _NONE."""
        k, search = place.builder, self._search
        data = bytes(self.columns) + bytes([_NONE]) * (self._parts * _PART)
        doc = "From byte p on, it masks the rows of the window of column p that the system lacks."
        beyond = k.table(Table(f"rows_beyond_{self.columns}", data, doc)) + p
        candidates = []
        for part in range(self._parts):
            digits, absent = (
                (at + part * _PART).load_splat(search, _PART) for at in (window, beyond)
            )
            numbers = self._numbers(k, part)
            candidates.append((numbers | absent | place.gt(numbers, 8)) | digits.eq(0, 8))
        least = reduce(lambda a, b: a.umin(b, 8), candidates)
        for distance in (8, 4, 2, 1):
            least = least.umin(least.shuffle([i ^ distance for i in range(search.size)], 8), 8)
        return least

    def _eliminate(self, column: Pointer, p: Index, row: Value, place: Value) -> Value:
        """Does the step for column p. Returns a mask: whether that column is free."""
        k, field, window = row.builder, self.field, column + p + -self._free
        fields = self._words
        if not self._free:
            place = k.const(self._search, 0)
        with k.step("the pivot"):
            found = self._first_nonzero(window, p, place)
            is_free = found.eq(_NONE, 8)
            # With a pivot in every row, t is beyond the system. A free column changes nothing.
            key = self._picker(place | is_free if self._free else place, found | found.eq(place, 8))
            inverse, multiples = field.scalar_inverse(key(window)), []
            for at, own in fields.items():
                kind = own.kind
                numbers = own.repeated(k, range(at, at + kind.size), 8)
                unit = row.resize(kind).eq(numbers, 8) & kind.repeat(1, 8)
                word = (column + at).load(kind)
                multiples.append(own.pivot_row(word, unit, inverse.resize(kind), None))
        with k.step("the later columns"):
            for before in k.loop((self.columns - p) * self.stride, stride=self.stride):
                factor, later = key(window + before + self.stride), column + before + self.stride
                words = [(later + at).load(own.kind) for at, own in fields.items()]
                for (at, own), word, multiple in zip(fields.items(), words, multiples, strict=True):
                    (later + at).store(own.update(word, factor.resize(own.kind), multiple, None))
        return is_free
