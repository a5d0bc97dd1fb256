"""The field protocol on a tower. Encodings stay those of GF(2^n): two matrices convert them."""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.chains import cheapest_chain
from ...algebra.integers import ceil_div
from ...algebra.tower import GF16, PRODUCTS, Tower, combine
from ...algorithms.frobenius import FrobeniusMaps
from ...algorithms.inversion import binary_inverse, square_repeatedly
from ...algorithms.square_roots import binary_square_root
from ...ir import V128, W64, Builder, Carried, Kernel, Pointer, Table, Value
from ...targets import Target
from ..binary.polynomial import NARROW
from ..in_memory import InMemory
from ..products import ProductKernels
from ..protocol import Field, Reduced
from .arithmetic import TowerArithmetic, TowerByCalls, spread, table

_MATRIX_SQUARINGS = 12  # cost about as much as one matrix
_MOST_INLINE_DIGITS = 68  # past this, copies of a product take too much code and unoptimised stack


def _masks(at: Pointer, count: int) -> list[Value]:
    """Returns a mask for each of the low bits of a byte."""
    byte = at.load_splat(V128, 1)
    return [byte.shl(31 - i, 32).sar(31, 32) for i in range(count)]


def _masked_rows(
    k: Builder, name: str, a: Pointer, rows: Sequence[bytes], bits: int
) -> list[Value]:
    """Returns the sum of the rows that the low `bits` bits of each byte of a select."""
    size, count = len(rows[0]), ceil_div(len(rows), bits)
    data = b"".join(rows).ljust(count * bits * size, b"\0")
    matrix = k.table(Table(name, data, f"The image of each bit, in {size} bytes."))
    total = Carried([k.const(V128, 0)] * (size // 16))
    for j in k.loop(count, total):
        for i, mask in enumerate(_masks(a + j, bits)):
            row = (matrix + (j * bits + i) * size).load_words(V128, size // 16)
            total.values = [t ^ (x & mask) for t, x in zip(total.values, row, strict=True)]
    return total.values


class TowerField(Field):
    single: TowerArithmetic

    def __init__(self, tower: Tower, target: Target) -> None:
        self.tower, self.target = tower, target
        self.algebra = tower.field
        is_short = tower.digits <= _MOST_INLINE_DIGITS
        self.single = self.lanes = TowerArithmetic(tower) if is_short else TowerByCalls(tower)
        self.encoded_size = ceil_div(self.degree, 8)
        self.inline = False
        self.description = f"GF(2^{self.degree}) as {tower}"
        self.layout = f"An element is {self.size} bytes, of which byte j is the coefficient of y^j."
        self.method = "A byte shuffle multiplies 16 digits of one factor by two of the other."
        self._maps = _TowerFrobenius(self)
        self.products = ProductKernels(self.single, self.layout, self.method)
        self.in_memory = InMemory(self)

    @cached_property
    def _from_field(self) -> Kernel:
        k = Builder("into_tower", f"r = what an encoding stands for in {self.description}.")
        r, a = k.output("r", self.size), k.input("a", self.encoded_size)
        rows = [spread(image, self.size) for image in self.tower.from_field]
        r.store_words(_masked_rows(k, "into_tower", a, rows, 8))
        return k.finish()

    @cached_property
    def _to_field(self) -> Kernel:
        k = Builder("out_of_tower", f"r = the encoding of an element of {self.description}.")
        r, a = k.output("r", self.encoded_size), k.input("a", self.size)
        size = 16 * NARROW.registers(self.degree)
        rows = [image.to_bytes(size, "little") for image in self.tower.to_field]
        NARROW.store(r, _masked_rows(k, "out_of_tower", a, rows, 4), self.encoded_size)
        return k.finish()

    def stored(self, value: int) -> bytes:
        return spread(combine(self.tower.from_field, value), self.size)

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
        return [(word & 1).resize(V128), *self.single.zero(word.builder)[1:]]

    def frobenius(self, times: int) -> Kernel:
        return self._maps.kernel(times)

    def inverse(self) -> Kernel:
        def price(times: int) -> float:
            """Returns the cost of a step, in matrices. A product is about half of one."""
            return min(times / _MATRIX_SQUARINGS, 1) + 1 / 2

        _, chain = cheapest_chain(self.degree - 1, price)
        return binary_inverse(self, chain, {j: self.frobenius(j) for _, j in chain})

    def square_root(self) -> Kernel:
        return binary_square_root(self, self.frobenius(self.degree - 1))


class _TowerFrobenius(FrobeniusMaps):
    field: TowerField

    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        f = self.field.single
        if times > _MATRIX_SQUARINGS:
            k.notes.append(("Method", "A matrix over GF(16)."))
            f.store(r, self._by_matrix(k, a, times))
        else:
            k.notes.append(("Method", f"{times} squarings."))
            f.store(r, square_repeatedly(f, f.load(a), times))
        return k.finish()

    def _by_matrix(self, k: Builder, a: Pointer, times: int) -> Reduced:
        """The map sends c y^j to c^(2^times) times the image of y^j."""
        f = self.field.single
        data = b"".join(spread(image, f.size) for image in f.tower.frobenius_images(times))
        images = k.table(Table(f"tower_{times}", data, f"Each (y^j)^(2^{times})."))
        tables = [table(k, PRODUCTS[GF16.pow(1 << t, 1 << (times % 4))]) for t in range(4)]
        total = Carried(f.zero(k))
        for j in k.loop(f.digits, total):
            multiples = k.xor_all(map(Value.__and__, _masks(a + j, 4), tables))
            term = [multiples.lookup(v) for v in f.load(images + j * f.size)]
            total.values = f.add(total.values, term)
        return total.values
