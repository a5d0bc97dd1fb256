"""One power of the Frobenius map, a -> a^(p^times), on every coefficient of a polynomial.

| Way | Does | Suits |
|---|---|---|
| `one_by_one` | calls the field's own kernel | any field, and few coefficients |
| `by_squaring` | squares several blocks in turns | a low power in a small binary field |
| `by_shuffles` | looks up one nibble of 16 elements at once | a binary field, and a high degree |
| `by_tiles` | multiplies one byte of 8 elements by 8 by 8 bits | a binary field, with GFNI |

The map is linear over GF(2), so each byte of the result is a sum with one term for each nibble. A
term is a byte shuffle of a constant by that nibble; no address depends on it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

from ...algebra.integers import ceil_div
from ...fields import Field, Form
from ...fields.binary.tiles import SIDE, TileProducts, has_tiles
from ...ir import V128, V256, Builder, Carried, Index, Kernel, Pointer, Table, Value
from ...passes.cost import Cost, estimate
from .common import builder, is_large
from .routines import Routine, Scope

_BATCH = 16  # elements for `by_shuffles`
_MOST_DEGREE = 640  # the table has half as many bytes as the square of the degree
_NIBBLES = V256.repeat(15, 8)
_CHAINED = 3 / 8  # the share of the registers that interleaved squarings may keep
_FELT_LATENCY = 0.6  # of a chain of squarings, since the next chain starts before it ends
_LONG_CHAIN = 64  # squarings, beside which loading and storing cost nothing


def _start(field: Field, times: int, method: str) -> tuple[Builder, Pointer, Pointer, Index]:
    k = builder(field, f"conjugates_{times}", f"r[i] = a[i]^(p^{times})", method=method)
    return k, k.output("r", None), k.input("a", None), k.count("count")


def one_by_one(field: Field, times: int) -> Kernel:
    k, r, a, count = _start(field, times, "A call for each element.")
    is_gamma = times.bit_count() == 1
    each = field.gamma(times.bit_length() - 1) if is_gamma else field.frobenius(times)
    for at in k.loop(count * field.size, stride=field.size):
        k.call(each, r + at, a + at)
    return k.finish()


def by_squaring(field: Field, times: int, chains: int) -> Kernel:
    f = field.lanes
    k, r, a, count = _start(field, times, f"Squarings, of {chains * f.width} elements at a time.")
    step = f.width * f.size
    for at in k.loop(count * f.size, stride=chains * step):
        loaded = [f.load(a + at + i * step) for i in range(chains)]
        each = len(loaded[0])
        state = Carried([value for block in loaded for value in block])
        starts = range(0, chains * each, each)
        for _ in k.loop(times, state):
            state.values = [value for i in starts for value in f.sqr(state.values[i : i + each])]
        for i, start in enumerate(starts):
            f.store(r + at + i * step, state.values[start : start + each])
    return k.finish()


def _shuffled(rows: Sequence[Value], rounds: int) -> list[Value]:
    """In each half of 8 registers, a round rotates the 7 bits of a byte's place to the left."""
    low = [(i & 16) + ((i & 15) // 2) + 32 * (i & 1) for i in range(32)]
    picks = low, [pick + 8 for pick in low]
    for _ in range(rounds):
        rows = [rows[i // 2].shuffle(picks[i % 2], 8, rows[4 + i // 2]) for i in range(8)]
    return list(rows)


def _crossed(row: Value) -> Value:
    """Converts between two bytes of 8 elements in each half, and one byte of all 16."""
    return row.shuffle([0, 2, 1, 3], 64)


def _nibble_table(field: Field, times: int, pieces: Sequence[tuple[int, int]]) -> Table:
    """Nibbles come in fours: the low ones of two bytes, then their high ones."""
    n, size = field.degree, field.size
    images = field.frobenius_bit_images(times)
    assert images is not None
    rows = [*images, *[0] * 15]
    sums = []
    for at in (word + nibble for word in range(0, n, 16) for nibble in (0, 8, 4, 12)):
        subsets = [0]
        for row in rows[at : at + 4]:
            subsets += [subset ^ row for subset in subsets]
        sums.append(b"".join(subset.to_bytes(size, "little") for subset in subsets))
    data = b"".join(
        each[at + byte :: size]
        for at, pairs in pieces
        for each in sums
        for byte in range(2 * pairs)
    )
    doc = f"For each nibble of a and byte of a^(2^{times}), what the 16 values add to it."
    return Table(f"roots_nibble_images_{times}", data, doc)


def by_shuffles(field: Field, times: int) -> Kernel:
    method = f"Byte shuffles, on a nibble of {_BATCH} elements each."
    k, r, a, elements = _start(field, times, method)
    size, count, used = field.size, 4 * ceil_div(field.degree, 16), field.encoded_size
    pieces = [(at, min(8, (used - at + 1) // 2)) for at in range(0, used, 16)]
    table = k.table(_nibble_table(field, times, pieces))
    nibbles, zero = k.scratch("nibbles", 16 * count), k.const(V256, 0)
    piece, apart = min(16, size), _BATCH // 2 * size
    for first in k.loop(elements * size, stride=_BATCH * size):
        for at, pairs in pieces:
            with k.step("each nibble of all the elements"):
                places = [a + first + (at + i * size) for i in range(8)]
                rows = [p.load(V128, piece).join((p + apart).load(V128, piece)) for p in places]
                for i, row in enumerate(map(_crossed, _shuffled(rows, 3)[:pairs])):
                    (nibbles + 32 * (at + 2 * i)).store_words(
                        [row & _NIBBLES, (row >> 4) & _NIBBLES]
                    )
        for at, pairs in pieces:
            sums = Carried([zero] * pairs)
            with k.step(f"bytes from {at} on"):
                for place in k.loop(16 * count, sums, stride=32):
                    for nibble in (place, place + 16):
                        picks = (nibbles + nibble).load_splat(V256, 16)
                        first_entry = table + nibble * (2 * pairs) + 16 * at * count
                        entries = first_entry.load_words(V256, pairs)
                        both = zip(sums.values, entries, strict=True)
                        sums.values = [total ^ entry.lookup(picks) for total, entry in both]
            with k.step("back to elements"):
                rows = _shuffled([*map(_crossed, sums.values), *[zero] * (8 - pairs)], 4)
                for i, row in enumerate(rows):
                    (r + first + (at + i * size)).store(row, piece)
                    (r + first + (at + i * size + apart)).store(row.high(), piece)
    return k.finish()


@lru_cache(maxsize=4)
def _mapping(field: Field) -> Kernel:
    """Returns the kernel that all powers share."""
    method = f"Tiles of 8 by 8 bits, on a byte of {SIDE} elements each."
    k = builder(field, "tiles", "r[i] = the image of a[i] under the table's map", method=method)
    r, a, table = k.output("r", None), k.input("a", None), k.input("table", None)
    for at in k.loop(k.count("count") * field.size, stride=SIDE * field.size):
        TileProducts(field).map_elements(r + at, a + at, table)
    return k.finish()


def by_tiles(field: Field, times: int) -> Kernel:
    k, r, a, count = _start(field, times, "A matrix over GF(2).")
    images = field.frobenius_bit_images(times)
    assert images is not None
    data, doc = TileProducts(field).entries(images), f"The map a -> a^(2^{times}), as tiles."
    k.call(_mapping(field), r, a, k.table(Table(f"roots_tiles_{times}", data, doc)), count)
    return k.finish()


class _Way(NamedTuple):
    cycles: float
    at_once: int  # elements
    build: Callable[[], Kernel]


class Conjugates:
    """Picks the cheapest way for each power, on the coefficients of a polynomial of that degree.

    A kernel's tables take long to make, and its price does not depend on them. So one kernel of
    each way is priced, and it stands for all powers.
    """

    def __init__(self, field: Field, degree: int) -> None:
        self.field, self.degree = field, degree
        self._best: dict[int, _Way] = {}

    def _price(self, kernel: Kernel) -> Cost:
        return estimate(kernel, self.field.target, {"count": self.degree})

    @cached_property
    def _one_by_one(self) -> float:
        field, cpu = self.field, self.field.target.cpu
        longest = estimate(field.frobenius(max(1, field.degree - 1)), field.target)
        return self.degree * (longest.throughput + cpu.call_cycles + 3 * cpu.forwarding_cycles)

    @cached_property
    def _by_matrix(self) -> tuple[float, int, Callable[[Field, int], Kernel]] | None:
        """The price, the batch and the builder of the way for any power, if there is one."""
        field = self.field
        fits = field.degree <= _MOST_DEGREE and field.target.has("lookup", V256)
        if not fits or field.frobenius_bit_images(1) is None:
            return None
        build, batch = (by_tiles, SIDE) if has_tiles(field.target) else (by_shuffles, _BATCH)
        kernel = build(field, 1)
        table = max(buffer.size or 0 for buffer in kernel.locals)
        reading = ceil_div(self.degree, batch) * field.target.cpu.read_cycles(2 * table) / 2
        return max(self._price(kernel).throughput, reading), batch, build

    @cached_property
    def _by_squaring(self) -> dict[int, float]:
        """The price of one squaring of every coefficient, by the number of chains."""
        field, f = self.field, self.field.lanes
        if field.characteristic != 2 or is_large(field):
            return {}
        most = int(field.target.registers(f.kind) * _CHAINED) // f.count(Form.ELEMENT)
        prices = {}
        for chains in range(1, max(1, most if field.inline else 1) + 1):
            cost = self._price(by_squaring(field, _LONG_CHAIN, chains))
            prices[chains] = max(cost.throughput, _FELT_LATENCY * cost.latency) / _LONG_CHAIN
        return prices

    def _ways(self, times: int) -> Iterator[_Way]:
        field = self.field
        yield _Way(self._one_by_one, 1, partial(one_by_one, field, times))
        if self._by_matrix is not None:
            cycles, batch, by_matrix = self._by_matrix
            yield _Way(cycles, batch, partial(by_matrix, field, times))
        for chains, cycles in self._by_squaring.items():
            build = partial(by_squaring, field, times, chains)
            yield _Way(cycles * times, chains * field.lanes.width, build)

    def _way(self, times: int) -> _Way:
        if times not in self._best:
            way = min(self._ways(times), key=lambda way: way.cycles)
            self._best[times] = way._replace(build=cache(way.build))
        return self._best[times]

    def at_once(self, times: int) -> int:
        """Returns the multiple to which the kernel rounds up the number of coefficients."""
        return self._way(times).at_once

    def routine(self, times: int, r: str, a: str) -> Routine:
        """Returns the routine r[i] = a[i]^(p^times)."""
        way = self._way(times)

        def emit(scope: Scope) -> None:
            scope.degree.builder.call(way.build(), scope.resolve(r), scope.resolve(a), scope.degree)

        return Routine(way.cycles, emit)
