"""The field protocol on one element of GF(p^n), whose reduced digits fill a few registers."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from ...algebra.odd_field import OddField
from ...ir import Builder, Kernel, Pointer, Value
from ..protocol import Arithmetic, Form, Prepared, Reduced, Wide
from ..signatures import binary, unary
from . import long_product
from .digits import Digits, Sheet, element_size
from .linear import LinearMap
from .products import Product, Single

LONGEST_IN_REGISTERS = 256  # bytes of an element


def wide_size(p: int, degree: int) -> int:
    """Of a P_wide: room for the sums of a whole product, or for its digits."""
    size = element_size(p, degree)
    return (4 if size <= LONGEST_IN_REGISTERS else 2) * size


class Coefficients(Arithmetic):
    """Everything but products."""

    width = 1

    def __init__(self, field: OddField, digits: Digits) -> None:
        self.field, self.digits, self.kind = field, digits, digits.kind
        self.algebra = field
        self.size = element_size(field.characteristic, field.degree)
        self.words = digits.words(field.degree)

    @property
    @abstractmethod
    def wide_words(self) -> int: ...

    @abstractmethod
    def describe(self) -> str: ...

    def count(self, form: Form) -> int:
        return self.wide_words if form == Form.WIDE else self.words

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        return self.digits.load(places[0], self.size)[: self.words]

    def load_splat(self, at: Pointer) -> Reduced:
        return self.load(at)

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        padding = [a[0].builder.const(self.kind, 0)] * (self.size // self.kind.size - len(a))
        self.digits.store(at, [*a, *padding], self.size)

    def constant(self, k: Builder, value: int) -> Reduced:
        digits, step = self.field.coefficients(value), self.digits.per_word
        return [self.digits.constant(k, digits[i : i + step]) for i in range(0, len(digits), step)]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.digits.add(x, y) for x, y in zip(a, b, strict=True)]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.digits.sub(x, y) for x, y in zip(a, b, strict=True)]

    def sum_lanes(self, a: Reduced) -> Reduced:
        return a

    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        return list((a, b)[picks[0]]) if picks[0] >= 0 else [x ^ x for x in a]

    def prepare(self, a: Reduced) -> Prepared:
        return a

    def square(self, a: Reduced) -> Wide:
        return self.multiply(a, a)

    def is_zero(self, a: Reduced) -> Value:
        bits = a[0]
        for word in a[1:]:
            bits |= word
        return self.mask(self.digits.word_of(bits).eq(0))


class InRegisters(Coefficients):
    """A Wide is the product's registers of sums. Any values in them are valid, so adding a product
    to a sum of unknown size costs one reduction of its lanes, and there is no limit.
    """

    def __init__(self, field: OddField, product: Product) -> None:
        super().__init__(field, product.digits)
        self.product = product
        self.sums = self.digits.scalars if isinstance(product, Single) else self.digits.sums

    @cached_property
    def _folding(self) -> LinearMap | None:
        """From the coefficients of x^n and above, if the product has any."""
        field, n = self.field, self.field.degree
        if self.product.outputs == n:
            return None
        powers = (field.element([0] * exponent + [1]) for exponent in range(n, 2 * n - 1))
        return LinearMap(self.digits, [field.coefficients(power) for power in powers])

    @property
    def operations(self) -> int:
        """Roughly, of a multiplication."""
        folding = self._folding.operations if self._folding else 0
        return self.product.operations + folding

    @property
    def wide_words(self) -> int:
        return self.product.count

    def describe(self) -> str:
        text, n = self.product.describe(), self.field.degree
        if self._folding:
            text += f"; then x^{n} and above fold down, by the {self._folding.method} of a matrix"
        elif self.product.wrap:
            text += f"; b wraps round by x^{n} = {self.product.wrap}"
        return f"{text}. Sums are proved to stay in {self.sums.full}."

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return self.product.multiply(a, b)

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        return self.product.multiply_at(a, b, min(self.size, self.words * self.kind.size))

    def widen(self, a: Reduced) -> Wide:
        return self.product.from_digits(a)

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return [self.sums.add(x, y) for x, y in zip(total, term, strict=True)]

    def reduce(self, total: Wide) -> Reduced:
        d, k, n = self.digits, total[0].builder, self.field.degree
        with k.step(f"reduce modulo {d.p}"):
            words = self.product.to_digits(total)
        if self._folding is None:
            return words
        with k.step("reduce by the modulus"):
            sheet = Sheet(dict(enumerate(words)))
            high = [sheet.window(n * d.size + i * d.kind.size) for i in range(d.words(n - 1))]
            low = [d.first(word, n - i * d.per_word) for i, word in enumerate(words[: self.words])]
            return self._folding.apply([word for word in high if word is not None], low)


class ByCalls(Coefficients):
    """Products are too long to repeat, so they go through memory to these kernels."""

    @property
    @abstractmethod
    def kernels(self) -> dict[str, Kernel]:
        """mul, sqr, mul_wide and reduce, as in the public interface."""

    def _builder(self, name: str, computes: str) -> Builder:
        layout = f"An element is {self.size} bytes."
        return Builder(name, f"{computes}, in {self.field}.", layout=layout, method=self.describe())

    @staticmethod
    def _space(k: Builder, name: str, size: int) -> Pointer:
        known = (k.pointer(buffer) for buffer in k.locals if buffer.name == name)
        return next(known, None) or k.scratch(name, size)

    def _spill(self, a: Reduced, name: str) -> Pointer:
        place = self._space(a[0].builder, name, self.size)
        self.store(place, a)
        return place

    def _wide_space(self, k: Builder) -> Pointer:
        return self._space(k, "wide_product", wide_size(self.digits.p, self.field.degree))

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return self.multiply_at(self._spill(a, "left_factor"), self._spill(b, "right_factor"))

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        k = a.offset.builder
        k.call(self.kernels["mul_wide"], self._wide_space(k), a, b)
        return self.restore(self._wide_space(k), Form.WIDE)

    def reduce(self, total: Wide) -> Reduced:
        k = total[0].builder
        result = self._space(k, "left_factor", self.size)
        self.save(self._wide_space(k), total)
        k.call(self.kernels["reduce"], result, self._wide_space(k))
        return self.load(result)

    def mul(self, a: Reduced, b: Reduced) -> Reduced:
        x, y = self._spill(a, "left_factor"), self._spill(b, "right_factor")
        a[0].builder.call(self.kernels["mul"], x, x, y)
        return self.load(x)

    def sqr(self, a: Reduced) -> Reduced:
        x = self._spill(a, "left_factor")
        a[0].builder.call(self.kernels["sqr"], x, x)
        return self.load(x)

    def _square_by(self, mul: Kernel) -> Kernel:
        k = self._builder("sqr", "r = a^2")
        r, a = unary(k, self.size)
        k.call(mul, r, a, a)
        return k.finish()

    def _halves(self) -> tuple[tuple[Pointer, Pointer, Pointer], tuple[Pointer, Pointer]]:
        """The arguments of mul_wide and of reduce, each in a new builder."""
        size = wide_size(self.digits.p, self.field.degree)
        k = self._builder("mul_wide", "r = a * b, not reduced")
        first = k.output("r", size), k.input("a", self.size), k.input("b", self.size)
        k = self._builder("reduce", "r = the element that the unreduced product a stands for")
        return first, (k.output("r", self.size), k.input("a", size))


class OutOfLine(ByCalls):
    """The straight-line code of `inner`, once."""

    def __init__(self, inner: InRegisters) -> None:
        super().__init__(inner.field, inner.digits)
        self.inner = inner

    @property
    def wide_words(self) -> int:
        return self.inner.wide_words

    def describe(self) -> str:
        return self.inner.describe()

    def widen(self, a: Reduced) -> Wide:
        return self.inner.widen(a)

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return self.inner.accumulate(total, term)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        f, k = self.inner, self._builder("mul", "r = a * b")
        r, a, b = binary(k, self.size)
        f.store(r, f.reduce(f.multiply_at(a, b)))
        mul = k.finish()
        (wide, a, b), (r, total) = self._halves()
        f.save(wide, f.multiply_at(a, b))
        f.store(r, f.reduce(f.restore(total, Form.WIDE)))
        kernels = mul, self._square_by(mul), wide.offset.builder.finish(), r.offset.builder.finish()
        return {kernel.name: kernel for kernel in kernels}


class Karatsuba(ByCalls):
    """A Wide is the reduced digits of the product of two polynomials."""

    def __init__(self, field: OddField, digits: Digits) -> None:
        super().__init__(field, digits)
        self.remainder = long_product.Remainder(field, digits, self.words * self.kind.size)

    @property
    def wide_words(self) -> int:
        return 2 * self.words

    def describe(self) -> str:
        return f"Karatsuba's product down to a few registers, then {self.remainder.describe()}."

    def widen(self, a: Reduced) -> Wide:
        return [*a, *self.zero(a[0].builder)]

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return self.add(total, term)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        d, used = self.digits, self.remainder.size
        (wide, a, b), (r, total) = self._halves()
        k = wide.offset.builder
        work = k.scratch("work", long_product.work_size(d, used))
        k.call(long_product.karatsuba(d, used), wide, a, b, work)
        mul_wide = k.finish()

        k = r.offset.builder
        self.remainder.build(r, total)
        k.clear(r + used, self.size - used, d.kind)
        reduce = k.finish()

        k = self._builder("mul", "r = a * b")
        r, a, b = binary(k, self.size)
        k.call(mul_wide, self._wide_space(k), a, b)
        k.call(reduce, r, self._wide_space(k))
        mul = k.finish()
        return {kernel.name: kernel for kernel in (mul, self._square_by(mul), mul_wide, reduce)}
