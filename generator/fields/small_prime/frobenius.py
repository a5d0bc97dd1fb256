"""The map a -> a^(p^t). It is linear over GF(p): it puts z = x^(p^t) in the place of x.

| Method | Is | Suits |
|---|---|---|
| network | its matrix as straight-line code | small degrees |
| gather | for each output, a table of the few inputs that count | a modulus in x^s, for a large s |
| rows | a table of 1, z, z^2, ..., and Horner's rule if it must stop short | any other field |

Every address comes from a counter or a constant table.
"""

from collections.abc import Sequence
from functools import cache, cached_property

from ...algebra.integers import ceil_div
from ...algorithms.frobenius import FrobeniusMaps, powers_of_two
from ...choice import Chooser
from ...ir import W64, Builder, Carried, Kernel, Pointer, Table
from ..protocol import Field
from ..ranges import place_reductions
from .arithmetic import SmallPrimeArithmetic
from .digits import PackedDigits
from .linear import DigitMatrix

_NETWORK_DEGREE, _NETWORK_OPERATIONS = 128, 700
_LEAST_ROWS = 16
_GATHERED_TERMS = 16
_TILE_WORDS = 4


@cache
def _combine_rows(digits: PackedDigits, size: int, rows: int, name: str = "combine") -> Kernel:
    k = Builder(
        f"{name}_rows",
        f"r = the sum of a[i] * row i for i < {rows}, over GF({digits.p}).",
        layout="For each two rows, the table has their even places side by side, then their odd "
        "places. r overlaps nothing.",
    )
    r, a = k.output("r", size), k.input("a", rows * digits.size)
    table, kind, lane = k.input("table", rows * size), digits.kind, digits.sums.lane
    piece = min(size, kind.size)

    def tile(to: Pointer, columns: Pointer, words: int) -> None:
        places = [side + word * piece for word in range(words) for side in (0, size)]
        sums = Carried([k.const(kind, 0)] * len(places))
        for row in k.loop(rows, sums, stride=2):
            taps = (a + row * digits.size).load_splat(kind, 2 * digits.size)
            pairs = ((columns + row * size + place).load(kind, piece) for place in places)
            terms = (pair.madd(taps, lane) for pair in pairs)
            sums.values = [s.add(term, lane) for s, term in zip(sums.values, terms, strict=True)]
        for word in range(words):
            even, odd = sums.values[2 * word : 2 * word + 2]
            (to + word * piece).store(even | (odd << digits.bits), piece)

    whole = size - size % (_TILE_WORDS * piece)
    for at in k.loop(whole, stride=_TILE_WORDS * piece):
        tile(r + at, table + at, _TILE_WORDS)
    if size > whole:
        tile(r + whole, table + whole, (size - whole) // piece)
    return place_reductions(k.finish(), digits.sums)


class SmallPrimeFrobenius(FrobeniusMaps):
    def __init__(
        self, field: Field, f: SmallPrimeArithmetic, mul_cycles: float, chooser: Chooser
    ) -> None:
        super().__init__(field)
        self.f, self.algebra, self.digits = f, f.algebra, f.digits
        self.mul_cycles, self.chooser = mul_cycles, chooser
        self._networks: dict[int, DigitMatrix] = {}

    @cached_property
    def _rows(self) -> int:
        """The even number of rows in a table, which may be a little larger than the first cache."""
        fitting = self.field.target.cpu.l1.size * 5 // 4 // self.f.size
        return min(self.field.degree + 1, max(fitting, _LEAST_ROWS)) & ~1

    def _network(self, times: int) -> DigitMatrix | None:
        if self.field.degree > _NETWORK_DEGREE:
            return None
        if times not in self._networks:
            self._networks[times] = DigitMatrix(self.digits, self.algebra.frobenius_columns(times))
        network = self._networks[times]
        return network if network.operations <= min(_NETWORK_OPERATIONS, self.digits.room) else None

    def costs(self, times: int) -> dict[str, float]:
        """Returns the cycles of each method that is possible."""
        d, n, words = self.digits, self.field.degree, self.f.element_count
        operations = {"rows": (n + 10) * words * (3 if d.taps == 2 else 7) + 20}
        if self.algebra.inner.degree <= _GATHERED_TERMS:
            operations["gather"] = n * (5 * self.algebra.inner.degree + 12) + 20
        if network := self._network(times):
            operations["network"] = network.operations + 12 * words
        rate = self.field.target.cpu.sustained_issue
        cycles = {method: count / rate for method, count in operations.items()}
        cycles["rows"] += (n - 1) // self._rows * self.mul_cycles
        return cycles

    def parts(self, times: int) -> list[int]:
        """Where each map needs a table, only the powers of two get one."""
        if times.bit_count() < 2 or self._network(1) or "gather" in self.costs(1):
            return super().parts(times)
        return powers_of_two(times)

    def cycles(self, times: int) -> float:
        """Returns a rough price: all single maps of a field cost much the same."""
        return len(self.parts(times % self.field.degree)) * min(self.costs(1).values())

    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        costs = self.costs(times)
        method = min(costs, key=costs.__getitem__)
        if times.bit_count() == 1:
            method = self.chooser.choose(f"gamma_{times.bit_length() - 1}", costs, "gamma")
        build = {"network": self._by_network, "gather": self._by_gather, "rows": self._by_rows}
        return build[method](k, r, a, times)

    def _by_network(self, k: Builder, r: Pointer, a: Pointer, times: int) -> Kernel:
        network = self._networks[times]
        k.notes.append(("Method", f"Its matrix, by {network.method}."))
        self.f.store(r, network.apply(self.f.load(a)))
        return k.finish()

    def _by_gather(self, k: Builder, r: Pointer, a: Pointer, times: int) -> Kernel:
        d, n, terms = self.digits, self.field.degree, self.algebra.inner.degree
        k.notes.append(("Method", f"Each output is a sum of {terms} inputs, with weights."))
        rows: list[list[int]] = [[] for _ in range(n)]
        for i, column in enumerate(self.algebra.frobenius_terms(times)):
            for output, weight in column:
                rows[output] += [i * d.size, weight]
        numbers = (x for row in rows for x in row + [0] * (2 * terms - len(row)))
        doc = f"For a^(p^{times}): the offset and the weight of each term, in 16 bits each."
        table = Table.of_numbers(f"terms_{times}", numbers, 2, doc)
        image = k.scratch("image", self.f.size)
        k.clear(image + n * d.size, self.f.size - n * d.size, W64)
        for j in k.loop(n):
            total = k.const(W64, 0)
            for term in range(terms):
                entry = k.table(table) + j * (4 * terms) + 4 * term
                total += (a + entry.load_index(2)).load(W64, d.size) * (entry + 2).load(W64, 2)
            (image + j * d.size).store(total, d.size)
        self.f.span.copy(r, image)
        return place_reductions(k.finish(), d.scalars)

    def _paired(self, rows: Sequence[list[int]]) -> bytes:
        """Lays out an even number of rows for `_combine_rows`."""
        d = self.digits
        padded = [row + [0] * (self.f.size // d.size - len(row)) for row in rows]
        return b"".join(
            d.to_bytes([x for pair in zip(u[side::2], v[side::2], strict=True) for x in pair])
            for u, v in zip(padded[::2], padded[1::2], strict=True)
            for side in (0, 1)
        )

    def apply_matrix(self, r: Pointer, a: Pointer, images: Sequence[int]) -> None:
        """Sets r to the sum of each digit of a times its image."""
        k, size = r.offset.builder, self.f.size
        rows = [*map(self.algebra.coefficients, images), *([[]] if len(images) % 2 else [])]
        table = k.table(Table(k.name, self._paired(rows), "The image of each digit, two by two."))
        self.f.span.copy(source := k.scratch("source", size), a)
        k.call(_combine_rows(self.digits, size, len(rows), "basis"), r, source, table)

    def _by_rows(self, k: Builder, r: Pointer, a: Pointer, times: int) -> Kernel:
        d, size, rows = self.digits, self.f.size, self._rows
        blocks = ceil_div(self.field.degree, rows)
        horner = f" Horner's rule in z^{rows} joins {blocks} such sums." if blocks > 1 else ""
        k.notes.append(("Method", f"A sum over {rows} powers of z = x^(p^{times}).{horner}"))
        columns = self.algebra.frobenius_columns(times, rows + 1)
        data = self._paired(columns[:rows]) + d.to_bytes(columns[rows]).ljust(size, b"\0")
        table = k.table(Table(f"powers_{times}", data, f"Powers of x^(p^{times}), two by two."))
        step, combine = rows * d.size, _combine_rows(d, size, rows)
        source = k.scratch("source", max(size, blocks * step))
        self.f.span.copy(source, a)
        k.clear(source + size, max(0, blocks * step - size), d.kind)
        k.call(combine, r, source + (blocks - 1) * step, table)
        if blocks > 1:
            term = k.scratch("term", size)
            for i in k.loop(blocks - 1):
                k.call(self.f.kernels.mul, r, r, table + rows * size)
                k.call(combine, term, source + (blocks - 2 - i) * step, table)
                self.f.span.map(d.add, r, r, term)
        return k.finish()
