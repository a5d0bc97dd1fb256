"""The digits of an element of GF(q^degree) are its coefficients of 1, x, x^2, ...

For a prime q that is how the field holds them. For q = 16 or 256 the field is the packed binary
one, and a constant matrix over GF(2) lies between its bits and the digits.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

from ....algebra import bitmatrix
from ....algebra.binary_field import BinaryField
from ....algebra.integers import round_up
from ....algebra.moduli import default_modulus
from ....algebra.odd_field import OddField
from ....algebra.odd_moduli import default_odd_modulus
from ....algebra.subfield import digit_basis, spread
from ....choice import Chooser
from ....fields import Field
from ....fields.binary import PackedField
from ....fields.bitsliced.lanes import mask_lane
from ....fields.digits import DigitField
from ....fields.memory import Span
from ....fields.small_prime import SmallPrimeField
from ....ir import W64, Builder, Carried, Kernel, Pointer, Table


class DigitExtension(ABC):
    def __init__(self, base: DigitField, degree: int, field: Field) -> None:
        self.base, self.degree, self.field = base, degree, field
        self.operations, self.size = field.operations, field.size
        self.digit_bytes = degree * base.size

    @cached_property
    def from_digits(self) -> Kernel:
        computes = f"r = the element with these digits, in {self.field.description}."
        k = Builder("from_digits", computes, layout=self.field.layout)
        self.from_digits_inline(k, k.output("r", self.size), k.input("digits", self.digit_bytes))
        return k.finish()

    @cached_property
    def to_digits(self) -> Kernel:
        k = Builder("to_digits", f"the {self.degree} digits of a", layout=self.base.layout)
        self.to_digits_inline(k, k.output("digits", self.digit_bytes), k.input("a", self.size))
        return k.finish()

    def constant(self, k: Builder, name: str, value: int) -> Pointer:
        """Returns scratch space that starts with this element."""
        at, f = k.scratch(name, self.size), self.field.single
        f.store(at, f.constant(k, value))
        return at

    def copy_digits(self, to: Pointer, source: Pointer) -> None:
        Span(self.digit_bytes, self.base.for_rows(self.digit_bytes).kind).copy(to, source)

    @abstractmethod
    def inverse_root(self, k: Builder, a: Pointer) -> None:
        """Replaces a by one over a square root of it, or by 0 if there is no such thing."""

    @abstractmethod
    def from_digits_inline(self, k: Builder, r: Pointer, digits: Pointer) -> None: ...

    @abstractmethod
    def to_digits_inline(self, k: Builder, digits: Pointer, a: Pointer) -> None: ...


class OddExtension(DigitExtension):
    field: SmallPrimeField

    def __init__(self, base: DigitField, degree: int, chooser: Chooser) -> None:
        algebra = OddField(base.q, default_odd_modulus(base.q, degree))
        super().__init__(base, degree, SmallPrimeField(algebra, base.target, chooser))
        assert self.field.digits.size == base.size

    def inverse_root(self, k: Builder, a: Pointer) -> None:
        root, inverse = (k.scratch(name, self.size) for name in ("root", "inverse"))
        k.call(self.field.square_root_and_inverse(), root, inverse, a)
        k.call(self.operations.mul, a, root, inverse)

    def from_digits_inline(self, k: Builder, r: Pointer, digits: Pointer) -> None:
        word = self.base.for_rows(self.size).kind
        for at in range(0, self.size, word.size):
            left = min(self.digit_bytes - at, word.size)
            value = (digits + at).load(word, left) if left > 0 else k.const(word, 0)
            (r + at).store(value, min(self.size - at, word.size))

    def to_digits_inline(self, k: Builder, digits: Pointer, a: Pointer) -> None:
        self.copy_digits(digits, a)


class BinaryExtension(DigitExtension):
    def __init__(self, base: DigitField, degree: int, chooser: Chooser) -> None:
        self.bits = base.q.bit_length() - 1
        algebra, small = (BinaryField(default_modulus(self.bits * n)) for n in (degree, 1))
        super().__init__(base, degree, PackedField(algebra, base.target, chooser))
        self._basis = digit_basis(algebra, small)

    def frobenius(self, times: int) -> Kernel:
        """Returns the kernel (r, a) for r = a^(q^times)."""
        return self.field.frobenius(times % self.degree * self.bits)

    def inverse_root(self, k: Builder, a: Pointer) -> None:
        k.call(self.operations.inv, a, a)
        k.call(self.operations.sqrt, a, a)

    def from_digits_inline(self, k: Builder, r: Pointer, digits: Pointer) -> None:
        size = self.field.encoded_size
        encoding = k.scratch("encoding", size)
        self._sum_images(k, encoding, size, digits, self.bits, self._basis)
        k.call(self.operations.from_bytes, r, encoding)

    def to_digits_inline(self, k: Builder, digits: Pointer, a: Pointer) -> None:
        encoding = k.scratch("encoding", self.field.encoded_size)
        k.call(self.operations.to_bytes, encoding, a)
        images = [spread(row, self.bits) for row in bitmatrix.inverse(self._basis)]
        self._sum_images(k, digits, self.degree, encoding, 8, images + [0] * (-len(images) % 8))

    def _sum_images(
        self, k: Builder, r: Pointer, size: int, a: Pointer, bits: int, images: Sequence[int]
    ) -> None:
        """Sets `size` bytes of r to the sum of the images of the low `bits` of a's bytes."""
        word = self.base.for_rows(size).kind
        stride, lane = round_up(size, word.size), mask_lane(word)
        doc, tile = "The image of each bit of the input.", self.base.target.registers(word) // 2
        table = k.table(Table.of_numbers(f"{k.name}_images", images, stride, doc))
        for start in range(0, size, tile * word.size):
            places = range(start, size, word.size)[:tile]
            sums = Carried([k.const(word, 0)] * len(places))
            for i in k.loop(len(images) // bits, sums):
                byte = (a + i).load_splat(word, 1) if word.is_vector else (a + i).load(W64, 1)
                for t in range(bits):
                    mask = byte.shl(lane - 1 - t, lane).sar(lane - 1, lane)
                    row = table + (i * bits + t) * stride
                    terms = (mask & (row + at).load(word) for at in places)
                    sums.values = [s ^ term for s, term in zip(sums.values, terms, strict=True)]
            for at, total in zip(places, sums.values, strict=True):
                (r + at).store(total, min(word.size, size - at))
