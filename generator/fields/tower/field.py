"""The field protocol on a tower. Encodings stay those of GF(2^n): two matrices convert them."""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.chains import cheapest_chain
from ...algebra.integers import ceil_div
from ...algebra.tower import GF16, PRODUCTS, Tower, combine
from ...algorithms.inversion import itoh_tsujii, square_repeatedly
from ...ir import V128, W64, Builder, Carried, Kernel, Pointer, Table, Value
from ...targets import Target
from .. import Field, Form, Reduced, Wide
from ..binary.polynomial import NARROW
from ..signatures import unary
from .arithmetic import Digits, DigitsByCalls, spread, table

_MATRIX_SQUARINGS = 12  # cost about as much as one matrix
_MOST_INLINE_DIGITS = 68  # past this, copies of a product take too much code and unoptimised stack


def _masks(at: Pointer, count: int) -> list[Value]:
    """One for each of the low bits of a byte."""
    byte = at.load_splat(V128, 1)
    return [byte.shl(31 - i, 32).sar(31, 32) for i in range(count)]


def _masked_rows(
    k: Builder, name: str, a: Pointer, rows: Sequence[bytes], bits: int
) -> list[Value]:
    """The sum of the rows that the low `bits` bits of each byte of a select."""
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
    single: Digits

    def __init__(self, tower: Tower, target: Target) -> None:
        self.tower, self.target = tower, target
        self.algebra = tower.field
        self.single = self.lanes = (
            Digits if tower.digits <= _MOST_INLINE_DIGITS else DigitsByCalls
        )(tower)
        self.encoded_size = ceil_div(self.degree, 8)
        self.wide_size = self.single.saved_size(Form.WIDE)
        self.inline = False
        self.description = f"GF(2^{self.degree}) as {tower}"
        self.layout = f"An element is {self.size} bytes, of which byte j is the coefficient of y^j."
        self.method = "A byte shuffle multiplies 16 digits of one factor by two of the other."
        self._maps: dict[int, Kernel] = {}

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

    def load_wide(self, at: Pointer) -> Wide:
        return self.single.restore(at, Form.WIDE)

    def store_wide(self, at: Pointer, total: Wide) -> None:
        self.single.save(at, total)

    def _by_matrix(self, k: Builder, a: Pointer, times: int) -> Reduced:
        """The map sends c y^j to c^(2^times) times the image of y^j."""
        f = self.single
        data = b"".join(spread(image, f.size) for image in self.tower.frobenius_images(times))
        images = k.table(Table(f"tower_{times}", data, f"Each (y^j)^(2^{times})."))
        tables = [table(k, PRODUCTS[GF16.pow(1 << t, 1 << (times % 4))]) for t in range(4)]
        total = Carried(f.zero(k))
        for j in k.loop(f.digits, total):
            multiples = k.xor_all(map(Value.__and__, _masks(a + j, 4), tables))
            term = [multiples.lookup(v) for v in f.load(images + j * f.size)]
            total.values = f.add(total.values, term)
        return total.values

    def frobenius(self, times: int) -> Kernel:
        f, times = self.single, times % self.degree
        if times not in self._maps:
            by_matrix = times > _MATRIX_SQUARINGS
            k = Builder(
                f"frobenius_{times}",
                f"r = a^(2^{times}), in {self.description}.",
                layout=self.layout,
                method="A matrix over GF(16)." if by_matrix else f"{times} squarings.",
            )
            r, a = unary(k, self.size)
            f.store(
                r,
                self._by_matrix(k, a, times)
                if by_matrix
                else square_repeatedly(f, f.load(a), times),
            )
            self._maps[times] = k.finish()
        return self._maps[times]

    def gamma(self, k: int) -> Kernel:
        return self.frobenius(1 << k)

    def inverse(self) -> Kernel:
        def price(times: int) -> float:
            return min(times / _MATRIX_SQUARINGS, 1) + 1 / 2

        _, chain = cheapest_chain(self.degree - 1, price)
        return itoh_tsujii(self, chain, {j: self.frobenius(j) for _, j in chain})

    def square_root(self) -> Kernel:
        k = Builder("sqrt", f"r = the square root of a, in {self.description}. Returns 0.")
        k.call(self.frobenius(self.degree - 1), *unary(k, self.size))
        return k.finish(k.const(W64, 0))
