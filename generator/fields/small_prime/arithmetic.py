"""The field protocol on one element of GF(p^n), whose reduced digits fill a few registers."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import or_

from ...algebra.odd_field import OddField
from ...algorithms.counting import folded
from ...ir import W64, Builder, Kernel, Pointer, Value
from ..by_calls import ByCalls
from ..memory import Span
from ..products import ProductKernels, SquareByProduct
from ..protocol import Arithmetic, Form, Prepared, Reduced, Wide
from .digits import ByteString, PackedDigits, element_size
from .linear import DigitMatrix
from .long_product import DigitKaratsuba, Remainder, split_kernel
from .products import Single, ToeplitzProduct

LONGEST_IN_REGISTERS = 256  # bytes of an element


def wide_size(p: int, degree: int) -> int:
    """Returns the bytes of a P_wide: room for the sums of a whole product, or for its digits."""
    size = max(element_size(p, degree), 8)
    return (4 if size <= LONGEST_IN_REGISTERS else 2) * size


class SmallPrimeArithmetic(Arithmetic):
    """Has everything but products."""

    algebra: OddField

    def __init__(self, algebra: OddField, digits: PackedDigits) -> None:
        self.algebra, self.digits, self.kind = algebra, digits, digits.kind
        p, degree = algebra.characteristic, algebra.degree
        self.size, self.wide_size = element_size(p, degree), wide_size(p, degree)
        self.element_count = digits.words(degree)
        self.span = Span(self.size, self.kind)
        self.layout = (
            f"An element is {self.size} bytes: its coefficients, lowest first, each in "
            f"{digits.bits} bits and in [0, {p - 1}], then zeros."
        )

    @abstractmethod
    def describe(self) -> str: ...

    @cached_property
    def kernels(self) -> ProductKernels:
        return ProductKernels(self, self.layout, self.describe())

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        return self.span.load(places[0])[: self.element_count]

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        padding = [a[0].builder.const(self.kind, 0)] * (self.size // self.kind.size - len(a))
        self.span.store(at, [*a, *padding])

    def store_digit(self, r: Pointer, digit: Value) -> None:
        """Writes an element of GF(p), which is given as a W64."""
        first = min(self.size, self.kind.size)
        r.store(digit.resize(self.kind), first)
        digit.builder.clear(r + first, self.size - first, self.kind)

    def constant(self, k: Builder, value: int) -> Reduced:
        digits, step = self.algebra.coefficients(value), self.digits.per_word
        return [self.digits.constant(k, digits[i : i + step]) for i in range(0, len(digits), step)]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.digits.add(x, y) for x, y in zip(a, b, strict=True)]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.digits.sub(x, y) for x, y in zip(a, b, strict=True)]

    def is_zero(self, a: Reduced) -> Value:
        return self.mask(folded(reduce(or_, a), W64, or_).eq(0))


class InRegisters(SmallPrimeArithmetic):
    """A Wide is the product's registers of sums. Any values in them are valid, so adding a product
    to a sum of unknown size costs one reduction of its lanes, and there is no limit.
    """

    def __init__(
        self, field: OddField, product: ToeplitzProduct, squaring: ToeplitzProduct | None = None
    ) -> None:
        super().__init__(field, product.digits)
        self.squaring = squaring or product
        self._loaded_size = min(self.size, self.element_count * self.kind.size)
        self.product, self.wide_count = product, product.count
        self.sums = self.digits.scalars if isinstance(product, Single) else self.digits.sums

    @cached_property
    def _folding(self) -> DigitMatrix | None:
        """The matrix that reduces the coefficients of x^n and above, if the product has any."""
        field, n = self.algebra, self.algebra.degree
        if self.product.outputs == n:
            return None
        powers = (field.element([0] * exponent + [1]) for exponent in range(n, 2 * n - 1))
        return DigitMatrix(self.digits, [field.coefficients(power) for power in powers])

    @property
    def operations(self) -> int:
        """The rough number of operations in a multiplication."""
        folding = self._folding.operations if self._folding else 0
        return self.product.operations + folding

    def describe(self) -> str:
        text, n = self.product.describe(), self.algebra.degree
        if self._folding:
            text += f"; then x^{n} and above fold down, by the {self._folding.method} of a matrix"
        elif self.product.wrap:
            text += f"; b wraps round by x^{n} = {self.product.wrap}"
        return f"{text}. Sums are proved to stay in {self.sums.full}."

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return self.product.multiply(a, b)

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        return self.product.multiply_at(a, b, self._loaded_size)

    def square(self, a: Reduced) -> Wide:
        return self.squaring.multiply(a, a)

    def sqr_at(self, a: Pointer) -> Reduced:
        return self.reduce(self.squaring.multiply_at(a, a, self._loaded_size))

    def widen(self, a: Reduced) -> Wide:
        return self.product.from_digits(a)

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return [self.sums.add(x, y) for x, y in zip(total, term, strict=True)]

    def reduce(self, total: Wide) -> Reduced:
        d, k, n = self.digits, total[0].builder, self.algebra.degree
        with k.step(f"reduce modulo {d.p}"):
            words = self.product.to_digits(total)
        if self._folding is None:
            return words
        with k.step("reduce by the modulus"):
            sheet = ByteString(dict(enumerate(words)))
            high = [sheet.window(n * d.size + i * d.kind.size) for i in range(d.words(n - 1))]
            low = [
                d.first(word, n - i * d.per_word)
                for i, word in enumerate(words[: self.element_count])
            ]
            return self._folding.apply([word for word in high if word is not None], low)


class _Called(ByCalls, SmallPrimeArithmetic):
    """Products are too long to repeat, so they go through memory to the public kernels."""

    @property
    def product_kernel(self) -> Kernel:
        return self.kernels.mul_wide

    def reduce(self, total: Wide) -> Reduced:
        return self.reduce_by(self.kernels.reduce, total)

    def mul(self, a: Reduced, b: Reduced) -> Reduced:
        return self.apply(self.kernels.mul, a, b)

    def sqr(self, a: Reduced) -> Reduced:
        return self.apply(self.kernels.sqr, a)


class OutOfLine(_Called, InRegisters):
    """Calls the straight-line code of `inner`."""

    def __init__(self, inner: InRegisters) -> None:
        super().__init__(inner.algebra, inner.product)
        kernels = SquareByProduct if inner.squaring is inner.product else ProductKernels
        self.kernels = kernels(inner, self.layout, inner.describe())

    def square(self, a: Reduced) -> Wide:
        return self.multiply(a, a)


class LongArithmetic(_Called):
    """A Wide is the reduced digits of the product of two polynomials."""

    def __init__(self, algebra: OddField, digits: PackedDigits) -> None:
        super().__init__(algebra, digits)
        self.wide_count = 2 * self.element_count
        self.remainder = Remainder(algebra, digits, self.saved_size(Form.ELEMENT))

    def describe(self) -> str:
        return f"Karatsuba's product down to a few registers, then {self.remainder.describe()}."

    @cached_property
    def kernels(self) -> ProductKernels:
        return _LongKernels(self, self.layout, self.describe())


class _LongKernels(SquareByProduct):
    f: LongArithmetic

    def _multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k = r.offset.builder
        total = k.scratch("unreduced", self.f.wide_size)
        k.call(self.mul_wide, total, a, b)
        k.call(self.reduce, r, total)

    def _multiply_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k, product, words = r.offset.builder, DigitKaratsuba(self.f.digits), self.f.element_count
        work = k.scratch("work", product.split_work_size(words))
        k.call(split_kernel(self.f.digits, words), r, a, b, work)

    def _reduce(self, r: Pointer, a: Pointer) -> None:
        f, used = self.f, self.f.remainder.size
        f.remainder.build(r, a)
        r.offset.builder.clear(r + used, f.size - used, f.kind)
