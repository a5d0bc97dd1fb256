"""This Gauss-Jordan elimination on digits has no branch or address that depends on them.

Where the diagonal has a zero, masks add in a later row that has none. Over an odd field, rows stay
unreduced while their lanes have room: only the pivot row and its column are reduced.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ...algebra.integers import ceil_div, round_up
from ...fields.digits import DigitField
from ...ir import V128, W64, Builder, Carried, Index, Kernel, Pointer, Value


@dataclass(frozen=True)
class DigitSolver:
    """Solves a x = b, where a is n by n, and x and b are n by `columns`."""

    field: DigitField
    n: int
    columns: int = 1

    @property
    def _rows_field(self) -> DigitField:
        return self.field.for_rows(2 * self._used - 1)

    @property
    def _lane(self) -> int:
        return self.field.lane // 8

    @property
    def _used(self) -> int:
        return (self.n + self.columns) * self._lane

    @property
    def _tile(self) -> int:
        """Returns how many words of the pivot row stay in registers: a power of two."""
        registers = self._rows_field.target.registers(self._rows_field.kind)
        return 1 << ((registers // 4).bit_length() - 1)

    @property
    def _words(self) -> int:
        words = ceil_div(self._used, self._rows_field.kind.size)
        return words if words <= self._tile + 2 else round_up(words, self._tile)

    @property
    def _stride(self) -> int:
        """A row starts with its padding, so that its first word is finished early. Its factor
        follows it.
        """
        return (self._words + 1) * self._rows_field.kind.size

    @property
    def _padding(self) -> int:
        return self._words * self._rows_field.kind.size - self._used

    @property
    def _bound(self) -> int | None:
        return self._rows_field.headroom(self.n)

    @property
    def work_bytes(self) -> int:
        """Returns the size of the work space. The caller aligns it, for speed, and wipes it."""
        return self.n * self._stride

    def kernel(self, name: str) -> Kernel:
        """Builds (x, a, b, work), which gives 1, or 0 and any digits if a is singular.

        x may be a or b.
        """
        field, n = self._rows_field, self.n
        k = Builder(
            name,
            f"solves a x = b for a of {n} by {n} and b of {n} by {self.columns}; gives 0 if a is "
            "singular, else 1",
            layout=field.layout,
            method="Gauss-Jordan elimination, with pivots chosen by masks.",
        )
        x = k.output("x", n * self.columns * field.size)
        a, b = k.input("a", n * n * field.size, x), k.input("b", n * self.columns * field.size, x)
        work = k.output("work", self.work_bytes)
        with k.step("a digit in each lane"):
            for i in k.loop(n):
                row = work + i * self._stride
                k.clear(row, round_up(self._padding, field.kind.size), field.kind)
                self._widen(row + self._padding, a + i * (n * field.size), n)
                right = row + self._padding + n * self._lane
                self._widen(right, b + i * (self.columns * field.size), self.columns)
        singular = Carried([k.const(field.kind, 0)])
        for column, live in self._pivots(k, singular):
            singular.values = [singular.values[0] | self._eliminate(k, work, column, live)]
        with k.step("the solution"):
            for i in k.loop(n):
                right = work + i * self._stride + self._padding + n * self._lane
                self._narrow(x + i * (self.columns * field.size), right)
        mask = singular.values[0].resize(V128 if field.kind.is_vector else W64)
        return k.finish(~mask.resize(W64) & 1)

    def _spans(self, k: Builder, count: int) -> Iterator[tuple[Index, int]]:
        """Yields runs of digits that fill at most 128 bits of lanes. The last may overlap."""
        run = min(self._rows_field.kind.size, V128.size) // self._lane
        if count <= 4 * run:
            yield from ((k.index(at), run) for at in range(0, count - run + 1, run))
        else:
            yield from ((at, run) for at in k.loop(count - count % run, stride=run))
        if count % run:
            yield k.index(max(count - run, 0)), min(count, run)

    def _widen(self, out: Pointer, digits: Pointer, count: int) -> None:
        size, word = self._rows_field.size, V128 if self._rows_field.kind.is_vector else W64
        for at, run in self._spans(out.offset.builder, count):
            lanes = (digits + at * size).load(word if run > 1 else W64, run * size)
            if self._lane > size and run > 1:
                slots = word.size // size
                picks = [pick for i in range(slots // 2) for pick in (i, i + slots)]
                lanes = lanes.shuffle(picks, 8 * size, lanes.builder.const(word, 0))
            (out + at * self._lane).store(lanes, run * self._lane)

    def _narrow(self, out: Pointer, lanes: Pointer) -> None:
        field = self._rows_field.for_rows(V128.size)
        for at, run in self._spans(out.offset.builder, self.columns):
            # A short run is read with the factor after it, which is within the bound too.
            digits = field.reduced((lanes + at * self._lane).load(field.kind), self._bound)
            if self._lane > field.size and run > 1:
                digits = digits.pack(digits, field.lane)
            (out + at * field.size).store(digits, run * field.size)

    def _pivots(self, k: Builder, carried: Carried) -> Iterator[tuple[Index, int | None]]:
        """Yields each column, and for short rows the number of words that it still changes."""
        if self._words > self._tile + 2:
            yield from ((column, None) for column in k.loop(self.n, carried))
            return
        start = 0
        for word in range(self._words):
            end = (word + 1) * self._rows_field.kind.size - self._padding
            stop = min(end // self._lane, self.n)
            for i in k.loop(stop - start, carried):
                yield i + start, self._words - word
            start = stop

    def _rows(self, k: Builder, words: int) -> Iterator[Index]:
        """Yields the offset of each row. Where a row is little work, one trip takes several."""
        run = max(1, self._tile // words) if self._bound else 1
        for start in k.loop(self.n // run * run * self._stride, stride=run * self._stride):
            yield from (start + i * self._stride for i in range(run))
        yield from (k.index(i * self._stride) for i in range(self.n // run * run, self.n))

    def _eliminate(self, k: Builder, work: Pointer, column: Index, live: int | None) -> Value:
        """Clears a column but for a 1 on the diagonal. Gives a mask: whether it had no pivot."""
        field, stride, bound = self._rows_field, self._stride, self._bound
        size, end = field.kind.size, self._words * field.kind.size
        own, entry = work + column * stride, column * self._lane + self._padding
        later, zero = (self.n - 1 - column) * stride, k.const(field.kind, 0)

        def keep_if_pivot(factor: Value, row: list[Value], kept: Carried) -> None:
            useless = field.scalar_is_zero(factor)
            kept.values = list(map(useless.select, kept.values, row))

        def subtract(at: Index | int, spare: list[Value]) -> None:
            """Makes these words of the pivot row, and takes their multiples from the others."""
            pairs = zip((own + at).load_words(field.kind, len(spare)), spare, strict=True)
            pivot = [field.pivot_row(a, b & missing, inverse, bound) for a, b in pairs]
            for i in self._rows(k, len(spare)):
                row, factor = work + at + i, (work + i + end).load(field.kind)
                words = zip(row.load_words(field.kind, len(spare)), pivot, strict=True)
                row.store_words([field.update(word, factor, known, bound) for word, known in words])
            (own + at).store_words([known[0] for known in pivot])

        with k.step("the column, and a row with a pivot"):
            diagonal, first = field.scalar(own + entry, bound), end - (live or 0) * size
            (own + end).store(zero)
            found = Carried([zero] * (1 + (live or 0)))
            for i in k.loop(later, found, stride):
                row = own + stride + i
                factor = field.scalar(row + entry, bound)
                words = (row + first).load_words(field.kind, live or 0)
                keep_if_pivot(factor, [factor, *words], found)
                (row + end).store(factor)
            missing = field.scalar_is_zero(diagonal)
            diagonal |= found.values[0] & missing
            inverse = field.scalar_inverse(diagonal)
            for i in k.loop(column * stride, stride=stride):
                (work + i + end).store(field.factor(work + entry + i, bound))
        with k.step("elimination"):
            if live:
                subtract(first, found.values[1:])
            else:
                start = entry & -(self._tile * size)
                for at in k.loop(end - start, stride=self._tile * size):
                    spare = Carried([zero] * self._tile)
                    for i in k.loop(later, spare, stride):
                        row = own + stride + i
                        words = (row + start + at).load_words(field.kind, self._tile)
                        keep_if_pivot((row + end).load(field.kind), words, spare)
                    subtract(start + at, spare.values)
        return field.scalar_is_zero(diagonal)
