"""Proves `combine` from the contracts of the kernels for its bands: every element gets its sum.

A call of such a kernel is shown to have the factors of its rows and the same part of every input
block. What it writes is then an unknown that stands for the right sum at that row and place.
"""

from functools import partial
from itertools import combinations

from ....contracts import BlockCombination, CombinationFactors, MatrixTimesBlocks
from ..binary_layout import BinaryLayout
from ..claims import Claim, ContractError, Subject
from ..executor import UnprovedError
from ..field_claims import held_field
from ..indices import LONGEST
from .arrays import Content, Cursor, ItemArray, ItemRange, anything
from .paths import Number, Unknown
from .runs import Lockstep, lockstep_claim, plain_driver

_OFFSET_BYTES = 8


class _Scattered(ItemArray):
    """Each row lies at an offset of its own, which is an entry of this array's name."""

    @property
    def extent(self) -> Unknown:
        return self.paths.number(0)

    def row_of(self, offset: Unknown) -> tuple[Unknown, Unknown]:
        for number in sorted(x[0] for x, _ in offset.terms if x):
            name, place = self.paths.origin(number)
            if name == self.name:
                return place[0], offset - self.paths.entry(name, *place)
        return self.rows, offset  # which is no row


class _Product:
    def __init__(self, contract: MatrixTimesBlocks, run: Lockstep) -> None:
        self.contract, self.run, self.paths = contract, run, run.paths
        paths, size = run.paths, contract.field.degree // 8
        self.rows, self.columns = run.count("rows", contract.band), run.count("columns")
        self.size, self.length = size, run.count("len")
        self.width = self.length // size
        self.entry, self.given, self.sum = (partial(paths.entry, x) for x in ("m", "x", "sum"))
        self.out = _Scattered(paths, "out", size, self.width, rows=self.rows)
        self.blocks = _Scattered(paths, "in", size, self.width, self.given, self.columns).constant()
        room = self.columns * (self.rows if self.rows < contract.band else contract.band)
        self.factors = ItemArray(paths, "the factors", contract.factor_size, room)
        self.entries = ItemArray(paths, "the entries", size, room)
        run.rules[CombinationFactors, None] = self._make_factors
        run.rules[BlockCombination, None] = self._make_rows

    def prove(self) -> None:
        if self.length >= self.contract.group:
            self._long_blocks()
        else:
            self._short_blocks()
        self.out.wanted = self.sum
        self.run.finish(0)

    def _start(self, *copies: ItemArray) -> None:
        paths, rows, columns = self.paths, self.rows, self.columns

        def offset(_: Unknown, i: Unknown) -> Unknown:
            if i < 2:
                return rows if i < 1 else columns
            return paths.entry("out", i - 2) if i < 2 + rows else paths.entry("in", i - 2 - rows)

        self.run.start(
            memory=Cursor([self.out, self.blocks]),
            offsets=ItemArray(
                paths, "offsets", _OFFSET_BYTES, 2 + rows + columns, offset
            ).constant(),
            matrix=ItemArray(paths, "matrix", self.size, columns, self.entry, rows).constant(),
            work=self.run.work(*copies, self.factors, self.entries),
            len=self.length,
        )

    # The loops.

    def _long_blocks(self) -> None:
        contract, stretch = self.contract, LONGEST
        if self.rows > contract.band:
            stretch = contract.stretch << sum(self.columns < few for few in contract.few_columns)
        items = stretch // self.size

        def state(done: Unknown) -> None:
            self.out.wanted = lambda i, at: self.sum(i, at) if at < done * items else None

        self._start()
        for i in self.run.loop((self.length + stretch - 1) // stretch, state):
            self._bands(self.out, i * items, min((i + 1) * items, self.width))
            state(i + 1)

    def _short_blocks(self) -> None:
        width = self.contract.group // self.size
        sums = ItemArray(self.paths, "the padded out", self.size, width, rows=self.rows)
        padded = ItemArray(self.paths, "the padded in", self.size, width, rows=self.columns)
        self._start(sums, padded)
        self._copy(padded, self.given)
        self._bands(sums, 0, self.width)
        self._copy(self.out, self.sum)

    def _copy(self, array: ItemArray, content: Content) -> None:
        def state(done: Unknown) -> None:
            array.wanted = lambda i, at: content(i, at) if i < done and at < self.width else None

        self.run.fill(array.rows, state)

    def _bands(self, array: ItemArray, start: Number, end: Number) -> None:
        """The array has its sums before `start`, and gets those up to `end`."""
        band = self.contract.band

        def state(done: Unknown) -> None:
            array.wanted = lambda i, at: (
                self.sum(i, at) if at < start or (at < end and i < done * band) else None
            )

        def gather(first: Unknown, count: int, done: Unknown) -> None:
            self.entries.wanted = lambda _, at: (
                self.entry(first + at % count, at // count) if at < done * count else None
            )

        for i in self.run.loop((self.rows + band - 1) // band, state):
            count = next(c for c in range(band, 0, -1) if self.rows - i * band >= c)
            self.run.fill(self.columns, partial(gather, i * band, count))
            self.entries.wanted = anything
            state(i + 1)

    # The calls.

    def _items(self, at: Cursor, count: Number, size: int) -> ItemRange:
        found = at.place(count * size)
        self.run.require(found.array.size == size, f"it takes {found.array.name} for other items")
        return found

    def _make_factors(self, factors: Cursor, elements: Cursor, count: Unknown) -> None:
        contract, kernel = self.run.call
        result = self._items(factors, count, contract.size)
        source = self._items(elements, count, self.size)
        self.run.require(result.is_apart_from(source), "factors overlap their elements")
        items = source.items()
        result.write(
            lambda i: None if (x := items(i)) is None else self.paths.entry(kernel.name, x)
        )

    def _make_rows(
        self,
        memory: Cursor,
        outs: Cursor,
        ins: Cursor,
        factors: Cursor,
        columns: Unknown,
        groups: Unknown,
    ) -> None:
        paths, require, (contract, _) = self.paths, self.run.require, self.run.call
        require(paths.same(columns, self.columns), "it leaves out columns")
        require((columns % contract.together).equals(0), "it takes a part of a pair of columns")
        preparation = CombinationFactors(contract.field, self.factors.size)
        is_proved = self.run.program.lemma(contract.preparation) == preparation
        require(is_proved, "its factors have another size")
        prepared = self._items(factors, columns * contract.rows, self.factors.size)
        require(prepared.array is self.factors, "it takes other memory for factors")

        def block(offsets: Cursor, count: Number, i: Number) -> ItemRange:
            listed = self._items(offsets, count, _OFFSET_BYTES)
            if not listed.array.is_constant or (offset := listed.items()(paths.number(i))) is None:
                raise UnprovedError("the offset of a block is not known")
            return self._items(
                memory.moved(offset), groups * (contract.group // self.size), self.size
            )

        results = [block(outs, contract.rows, i) for i in range(contract.rows)]
        start = results[0].start
        require(all(paths.same(one.start, start) for one in results), "its rows differ in place")
        pairs = combinations([*results, prepared], 2)
        require(all(a.is_apart_from(b) for a, b in pairs), "the blocks of two rows overlap")

        def check_column() -> None:
            j = paths.between(0, columns - 1)
            source = block(ins, columns, j)
            require(all(map(source.is_apart_from, results)), "it writes a block that it reads")
            for i, result in enumerate(results):
                wanted = paths.entry(contract.preparation, self.entry(result.row, j))
                found = prepared.items()(j * contract.rows + i)
                require(found is not None and paths.same(found, wanted), "a factor is another's")
            at = paths.between(0, min(source.length, self.width - start) - 1)
            found, wanted = source.items()(at), self.given(j, start + at)
            require(found is not None and paths.same(found, wanted), "it reads another place")

        def sums(row: Unknown, i: Unknown) -> Unknown | None:
            return self.sum(row, start + i) if start + i < self.width else None

        paths.explore(check_column)
        for result in results:
            result.write(partial(sums, result.row))


def bands_claim(subject: Subject, contract: MatrixTimesBlocks) -> Claim:
    layout, driver = held_field(subject, contract.field).layout, plain_driver(subject)
    assert isinstance(layout, BinaryLayout)
    if tuple(layout.to_digits.rows) != tuple(1 << i for i in range(8 * layout.size)):
        raise UnprovedError("an entry of the matrix is not held as its coefficients")
    limits = dict(driver.limits)
    takes_all = driver.multiples == (("len", layout.size),) and driver.idle == ("rows", "len")
    if set(limits) != {"rows", "columns"} or not (takes_all and driver.allocates):
        raise ContractError("its driver is not that of a matrix and blocks")
    statement = (
        f"the matrix times the blocks, for up to {limits['rows']} rows and {limits['columns']} "
        "columns, any length and any places"
    )
    return lockstep_claim(subject, statement, lambda run: _Product(contract, run).prove(), None)
