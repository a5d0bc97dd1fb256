"""The field protocol on a tower. Encodings stay those of GF(2^n): two matrices convert them."""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.chains import cheapest_chain
from ...algebra.integers import ceil_div
from ...algebra.tower import PointTower, SparseTower
from ...algorithms.frobenius import FrobeniusMaps
from ...algorithms.inversion import binary_inverse, square_repeatedly
from ...algorithms.square_roots import binary_square_root
from ...ir import V128, W64, Builder, Carried, Kernel, Pointer, Table, Type, Value
from ...targets import Target
from ..binary.polynomial import NARROW
from ..binary.tiles import TileProducts
from ..in_memory import InMemory
from ..products import ProductKernels
from ..protocol import Field, Reduced
from .base import TowerArithmetic, bit_masks
from .nibbles import NibbleArithmetic, NibblesByCalls
from .points import PointArithmetic

_MOST_INLINE_DIGITS = 68  # past this, copies of a product take too much code and unoptimised stack


def _arithmetic(tower: SparseTower | PointTower, target: Target) -> TowerArithmetic:
    if isinstance(tower, PointTower):
        return PointArithmetic(tower, target)
    return NibbleArithmetic(tower) if tower.digits <= _MOST_INLINE_DIGITS else NibblesByCalls(tower)


def _masked_rows(
    k: Builder, name: str, a: Pointer, rows: Sequence[bytes], bits: int, kind: Type
) -> list[Value]:
    """Returns the sum of the rows that the low `bits` bits of each byte of a select."""
    size, count = len(rows[0]), ceil_div(len(rows), bits)
    data = b"".join(rows).ljust(count * bits * size, b"\0")
    matrix = k.table(Table(name, data, f"The image of each bit, in {size} bytes."))
    total = Carried([k.const(kind, 0)] * (size // kind.size))
    for j in k.loop(count, total):
        for i, mask in enumerate(bit_masks(a + j, bits, kind)):
            row = (matrix + (j * bits + i) * size).load_words(kind, size // kind.size)
            total.values = [t ^ (x & mask) for t, x in zip(total.values, row, strict=True)]
    return total.values


class TowerField(Field):
    single: TowerArithmetic

    def __init__(self, tower: SparseTower | PointTower, target: Target) -> None:
        self.tower, self.target = tower, target
        self.algebra = tower.field
        self.single = self.lanes = _arithmetic(tower, target)
        self.encoded_size = ceil_div(self.degree, 8)
        self.inline = False
        self.description = f"GF(2^{self.degree}) as {tower}"
        self.layout, self.method = self.single.layout, self.single.method
        self._maps = _TowerFrobenius(self)
        self.products = ProductKernels(self.single, self.layout, self.method)
        self.in_memory = InMemory(self)

    @cached_property
    def _from_field(self) -> Kernel:
        k = Builder("into_tower", f"r = what an encoding stands for in {self.description}.")
        r, a = k.output("r", self.size), k.input("a", self.encoded_size)
        rows = [self.stored(1 << i) for i in range(self.degree)]
        r.store_words(_masked_rows(k, "into_tower", a, rows, 8, self.single.kind))
        return k.finish()

    @cached_property
    def _to_field(self) -> Kernel:
        k = Builder("out_of_tower", f"r = the encoding of an element of {self.description}.")
        r, a = k.output("r", self.encoded_size), k.input("a", self.size)
        if isinstance(self.tower, PointTower):
            tiles, doc = TileProducts(self), "The image of each bit, as tiles."
            matrix = k.table(Table("out_of_tower", tiles.entries(self.tower.to_field), doc))
            parts = tiles.parts(matrix, a, self.tower.digits, stride=1)
            bits = [lanes[0].resize(V128) for lanes in parts]
        else:
            size = 16 * NARROW.registers(self.degree)
            rows = [image.to_bytes(size, "little") for image in self.tower.to_field]
            bits = _masked_rows(k, "out_of_tower", a, rows, 4, V128)
        NARROW.store(r, bits, self.encoded_size)
        return k.finish()

    def stored(self, value: int) -> bytes:
        return self.single.stored(value)

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        k, last = at.offset.builder, self.encoded_size - 1
        copy = k.shared_scratch("converted", self.size)
        k.call(self._from_field, copy, at)
        excess = (at + last).load(W64, 1) >> (self.degree - 8 * last)
        return self.single.load(copy), (-excess).sar(63)

    def encode(self, at: Pointer, a: Reduced) -> None:
        k = at.offset.builder
        copy = k.shared_scratch("converted", self.size)
        self.single.store(copy, a)
        k.call(self._to_field, at, copy)

    def from_word(self, word: Value) -> Reduced:
        odd = self.single.mask(-(word & 1))
        return [odd & value for value in self.single.constant(word.builder, 1)]

    def frobenius(self, times: int) -> Kernel:
        return self._maps.kernel(times)

    def inverse(self) -> Kernel:
        def price(times: int) -> float:
            """Returns the cost of a step, in matrices. A product is about half of one."""
            return min(times / self.single.matrix_squarings, 1) + 1 / 2

        _, chain = cheapest_chain(self.degree - 1, price)
        return binary_inverse(self, chain, {j: self.frobenius(j) for _, j in chain})

    def square_root(self) -> Kernel:
        return binary_square_root(self, self.frobenius(self.degree - 1))


class _TowerFrobenius(FrobeniusMaps):
    field: TowerField

    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        f = self.field.single
        if times > f.matrix_squarings:
            k.notes.append(("Method", f"A matrix over GF({f.tower.base.order})."))
            f.store(r, f.frobenius_at(a, times))
        else:
            k.notes.append(("Method", f"{times} squarings."))
            f.store(r, square_repeatedly(f, f.load(a), times))
        return k.finish()
