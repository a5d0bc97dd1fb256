"""Applies a binary matrix by the instruction that multiplies bytes by 8 by 8 bits: a *tile*.

The eight bytes of a 64-bit word all meet the same tile, so one element would use only an eighth of
each instruction. But a power of the Frobenius map is a ring's homomorphism. Let *block* i of an
element be its bytes i, i + K, i + 2K, and so on. All K blocks can go through the matrix of block 0,
side by side as they lie in memory. The image of block i is then multiplied by that of x^(8i).
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

from ...algebra import bitmatrix
from ...algebra.frobenius import image_of_x, images
from ...algebra.integers import ceil_div, round_up
from ...ir import V128, V256, Carried, Index, Kernel, Pointer, Table, Value
from ...ir.operations import affine_matrix
from ...targets import Target
from ..pricing import product_price
from ..protocol import Field
from ..signatures import unary
from ..tuning import TILE_BLOCKS
from .lanes import LaneLayout
from .matrices import MatrixMethod
from .packed import PackedArithmetic

SIDE = 8  # the bits of a tile's side, and the bytes that share a tile
_SPARE_REGISTERS = 4  # for the input and the products; the others hold sums
_MOST_UNROLLED = 300  # products of a register by tiles
_DEPTH = 26  # the cycles from the first load to the last shuffle, which nothing overlaps
# In each half of a register, this interleaves the bytes of the two words.
_PAIRED_BYTES = [(i & 16) + (i % 16) // 2 + SIDE * (i % 2) for i in range(V256.size)]


def _zipped(a: Value, b: Value, lane: int, side: int) -> Value:
    """Interleaves the lanes of the low or the high 64 bits in each 128 bits."""
    count, total = 128 // lane, a.type.bits // lane
    picks = [
        i - i % count + (side * count + i % count) // 2 + total * (i % 2) for i in range(total)
    ]
    return a.shuffle(picks, lane, b)


def _to_lanes(sums: Sequence[Value]) -> list[Value]:
    """Transposes 16 words of 8 bytes. Lane i of the results, in turn, has byte i of each word."""
    if len(sums) == 2:
        picks = [SIDE * word + byte for byte in range(SIDE) for word in range(16)]
        size = sums[0].type.size
        return [sums[0].shuffle(picks[at : at + size], 8, sums[1]) for at in (0, size)]
    # No instruction moves bytes between halves, so each half first transposes its own words.
    a, b, c, d = (words.shuffle(_PAIRED_BYTES, 8) for words in sums)
    fours = [(_zipped(a, b, 16, side), _zipped(c, d, 16, side)) for side in (0, 1)]
    eights = [_zipped(low, high, 32, side) for low, high in fours for side in (0, 1)]
    in_order = [(i & 8) + (i % 8) // 2 + 4 * (i % 2) for i in range(16)]
    return [value.shuffle([0, 2, 1, 3], 64).shuffle(in_order, 16) for value in eights]


def _from_lanes(lanes: Sequence[Value]) -> list[Value]:
    """Undoes `_to_lanes`."""
    if len(lanes) == 2:
        picks = [16 * lane + byte for byte in range(16) for lane in range(SIDE)]
        size = lanes[0].type.size
        return [lanes[0].shuffle(picks[at : at + size], 8, lanes[1]) for at in (0, size)]
    a, b, c, d = lanes
    twos = [(_zipped(a, b, 8, side), _zipped(c, d, 8, side)) for side in (0, 1)]
    fours = [_zipped(low, high, 16, side) for low, high in twos for side in (0, 1)]
    return [value.shuffle([0, 2, 1, 3], 64).shuffle(_PAIRED_BYTES, 8) for value in fours]


class TileProducts:
    """Multiplies up to eight strings of bytes by one matrix, for results that are elements.

    The table has a row for each byte of the input, with a tile for each byte of the result.
    """

    def __init__(self, field: Field) -> None:
        self.target, self.outputs = field.target, field.encoded_size
        self.kind = field.lanes.kind if field.lanes.width > 1 else field.target.widest
        self.layout = LaneLayout(self.kind, field.size)
        self.row_bytes = SIDE * round_up(self.outputs, SIDE)
        self.registers = ceil_div(SIDE * self.outputs, self.kind.size)

    def entries(self, rows: Sequence[int]) -> bytes:
        """Returns the table, given what each bit of the input adds to the result."""
        tiles: list[int] = []
        for first in range(0, len(rows), SIDE):
            masks = bitmatrix.transpose(rows[first : first + SIDE], self.row_bytes)
            tiles += (affine_matrix(masks[at : at + SIDE]) for at in range(0, len(masks), SIDE))
        return b"".join(tile.to_bytes(SIDE, "little") for tile in tiles)

    def cycles(self, length: int) -> float:
        """Prices strings of that length. Each product needs a load, and so may each byte."""
        rates = self.target.cpu.rates
        return length * (self.registers + 1) / min(rates["product"], rates["load"]) + _DEPTH

    def _sums(
        self, table: Pointer, a: Pointer, length: int, stride: int, count: int
    ) -> list[Value]:
        """Returns `count` registers in which byte i of each word is a byte of result i."""
        k, kind = a.offset.builder, self.kind
        word_size = min(SIDE, max(stride, self.layout.size))  # an element may be shorter
        sums = Carried([k.const(kind, 0)] * count)

        def take(first: Index | int, rows: int) -> None:
            for row in range(rows):
                within = row * stride % SIDE
                word = a + (first * stride + row * stride - within)
                strings = word.load_splat(kind, word_size) >> (8 * within)
                tiles = (table + (first + row) * self.row_bytes).load_words(kind, count)
                terms = zip(sums.values, tiles, strict=True)
                sums.values = [total ^ strings.affine(tile) for total, tile in terms]

        step = max(2, SIDE // stride)  # whole words, and two terms for each ternary sum
        looped = length - length % step if length * self.registers > _MOST_UNROLLED else 0
        for first in k.loop(looped, sums, stride=step):
            take(first, step)
        take(looped, length - looped)
        return sums.values

    def parts(self, table: Pointer, a: Pointer, length: int, stride: int) -> Iterator[list[Value]]:
        """Yields each 16 bytes of the results, as registers with a result in each 128 bits.

        Byte j of string i, for j < length, is at a + j stride + i.
        """
        k, each = a.offset.builder, 16 * SIDE // self.kind.size
        most = (self.target.registers(self.kind) - _SPARE_REGISTERS) // each * each
        share = round_up(ceil_div(self.registers, ceil_div(self.registers, most)), each)
        for first in range(0, self.registers, share):
            count = min(share, self.registers - first)
            with k.step("bytes times tiles"):
                sums = self._sums(table + first * self.kind.size, a, length, stride, count)
            sums += [k.const(self.kind, 0)] * (-count % each)
            for at in range(0, count, each):
                with k.step("back to elements"):
                    lanes = _to_lanes(sums[at : at + each])
                yield lanes

    def map_elements(self, r: Pointer, a: Pointer, table: Pointer) -> None:
        """Multiplies eight elements of an array by a whole matrix."""
        k, layout = r.offset.builder, self.layout
        groups = range(0, SIDE * layout.size, layout.width * layout.size)
        words = k.shared_scratch("words", 16 * SIDE * len(layout.parts))
        with k.step("a word for each byte of all the elements"):
            for part, lanes in enumerate(zip(*(layout.load(a + at) for at in groups), strict=True)):
                (words + part * 16 * SIDE).store_words(_from_lanes(lanes))
        parts = list(self.parts(table, words, self.outputs, SIDE))
        for at, values in zip(groups, zip(*parts, strict=True), strict=True):
            layout.store(r + at, values)


class Tiles(MatrixMethod):
    """Every matrix with this number of blocks is applied by one kernel, to which it is passed."""

    summary = "each byte of the input is multiplied by tiles of 8 by 8 bits"

    def __init__(self, field: Field, f: PackedArithmetic, blocks: int) -> None:
        super().__init__(f)
        self.field, self.blocks, self.products = field, blocks, TileProducts(field)
        self.length = ceil_div(field.encoded_size, blocks)
        self._in_lanes = field.lanes.width > 1 and blocks <= SIDE
        self._factors_at = self.length * self.products.row_bytes
        self._factors = blocks if self._in_lanes else SIDE + 1

    @property
    def table_bytes(self) -> int:
        return self._factors_at + (self._factors * self.f.size if self.blocks > 1 else 0)

    @cached_property
    def cycles(self) -> float:
        cpu, lanes, groups = self.target.cpu, self.field.lanes, ceil_div(self.blocks, SIDE)
        cycles = groups * self.products.cycles(self.length)
        # An inversion reads several tables, so each has only a share of the first-level cache.
        if self.table_bytes > cpu.l1.size // 4:
            cycles += self.table_bytes / cpu.l1.bandwidth
        if self.blocks == 1:
            return cycles
        product = product_price(self.target, lanes)
        more = ceil_div(self._factors, lanes.width) - 1
        return cycles + groups * (product.latency + more * product.throughput)

    def frobenius_table(self, times: int) -> Table:
        """Returns the table for a -> a^(2^times): the tiles, and then the blocks' factors."""
        algebra, reduction = self.f.reduction.field, self.f.reduction
        byte = algebra.pow(image_of_x(algebra, times), 8)
        step = algebra.pow(byte, self.blocks)
        rows = list(images(algebra, times, SIDE, reduction.radix_bits))
        while len(rows) < SIDE * self.length:
            rows.append(algebra.mul(rows[-SIDE], step))
        data = self.products.entries(rows)
        doc = f"The map a -> a^(2^{times}), as tiles"
        if self.blocks > 1:
            factors = (reduction.stored(algebra.pow(byte, i)) for i in range(self._factors))
            data += b"".join(factor.to_bytes(self.f.size, "little") for factor in factors)
            doc += f" for one byte in {self.blocks}; then what each x^(8 i) becomes"
        return Table(f"tiles_{times}", data, doc + ".")

    @cached_property
    def kernel(self) -> Kernel:
        """The kernel (r, a, table)."""
        joins = f", in {self.blocks} blocks that products join" if self.blocks > 1 else ""
        k = self.field.builder(
            f"tiles_{self.blocks}_blocks" if joins else "tiles",
            "r = the image of a under the table's linear map",
            method=f"{self.summary.capitalize()}{joins}.",
        )
        r, a = unary(k, self.f.size)
        table = k.input("table", self.table_bytes)
        if self.blocks == 1:
            parts = self.products.parts(table, a, self.length, 1)
            self.f.store(r, self._element([lanes[0].resize(V128) for lanes in parts]))
        elif self._in_lanes:
            self._join_in_lanes(r, a, table)
        else:
            self._join_by_calls(r, a, table)
        return k.finish()

    def _join_in_lanes(self, r: Pointer, a: Pointer, table: Pointer) -> None:
        lanes, terms = self.field.lanes, []
        parts = list(self.products.parts(table, a, self.length, self.blocks))
        for group in range(self.blocks // lanes.width):
            factors = lanes.load(table + self._factors_at + group * lanes.width * lanes.size)
            found = lanes.prepare([part[group] for part in parts])
            terms.append(lanes.multiply(found, lanes.prepare(factors)))
        lanes.store_lane(r, lanes.sum_lanes(lanes.reduce(reduce(lanes.accumulate, terms))))

    def _join_by_calls(self, r: Pointer, a: Pointer, table: Pointer) -> None:
        """Takes eight blocks at a time, from the top. The sum so far is a ninth, as for Horner."""
        k, size, layout = r.offset.builder, self.f.size, self.products.layout
        padded = k.scratch("padded", max(size, self.length * self.blocks))
        terms = k.scratch("terms", self._factors * size)
        total = terms + SIDE * size
        self.f.shape.store(padded, self.f.load(a), max(size, self.length * self.blocks))
        self.f.store(total, self.f.zero(k))
        for done in k.loop(self.blocks, stride=SIDE):
            source = padded + (self.blocks - SIDE - done)
            parts = self.products.parts(table, source, self.length, self.blocks)
            for part, registers in enumerate(parts):
                layout.store_part(terms, registers, part)
            dot = self.field.operations.dot
            k.call(dot, total, terms, table + self._factors_at, self._factors)
        self.f.copy(r, total)


def has_tiles(target: Target) -> bool:
    return target.has("affine", V256, 64)


def possible_tiles(field: Field, f: PackedArithmetic) -> list[Tiles]:
    """Returns the method for each number of blocks that fills the lanes and fits the cache."""
    target, lanes = field.target, field.lanes
    if not has_tiles(target):
        return []
    least = lanes.width if lanes.width > 1 else SIDE
    counts = [1, *(n for n in TILE_BLOCKS if least <= n <= field.encoded_size // 2)]
    methods = (Tiles(field, f, blocks) for blocks in counts)
    return [method for method in methods if method.table_bytes <= target.cpu.l1.size]
