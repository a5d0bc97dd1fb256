"""What the arithmetic of GF(p^m) asks of a representation of GF(p).

A coefficient takes `size` bytes, and an unreduced sum of products `wide_size`. In both, zero bytes
are zero. A method that takes pointers adds its code to their kernel; a result may be an input.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from ...algebra.odd_field import OddField
from ...algorithms.division_steps import number_inverse
from ...contracts import CoefficientOperation, DigitLayout
from ...ir import W64, Builder, Carried, Kernel, Pointer, Table, Type, Value
from ...targets import Target
from ..memory import Span
from ..signatures import binary, operation, unary

_INLINE_VALUES = 16  # of an unreduced coefficient whose sums are not worth a call


class CoefficientPrices(NamedTuple):
    """The estimated cycles of each step, for one coefficient."""

    product: float
    reduction: float
    factor_sum: float
    wide_sum: float


class PrimeField(ABC):
    """`algebra` is the whole field. If its degree is 1, `mul` and `sqr` are the public kernels."""

    base_product = "words"  # as in [tuning]
    size: int
    wide_size: int
    register_size = 8  # the bytes that one instruction adds
    layout: str
    digit_layout: DigitLayout  # the same as data, for `verify`
    method: str
    prices: CoefficientPrices
    inline_products = False  # whether a product is too short to be worth a call
    inlines_few_products = False  # whether three or four may share a kernel
    square_share = 1.0  # of a product's cycles
    most_terms = inf  # the products that an unreduced value may sum, whatever their signs
    most_halvings = 0  # how often `add_factors` may double a factor
    reduces_factors = False  # whether it adds modulo p, so that Karatsuba's terms do not cancel

    def __init__(self, algebra: OddField, target: Target) -> None:
        self.algebra, self.target = algebra, target
        self.prime, self.degree = algebra.characteristic, algebra.degree
        self.encoded_size = algebra.coefficient_bytes
        self._encoding = Span(self.encoded_size, W64)
        self._array_kernels: dict[str, Kernel] = {}

    @property
    def kind(self) -> Type:
        """The type for copies. A vector load stalls on words that were stored just before."""
        return W64 if self.degree * self.size <= 64 else self.target.widest

    def builder(self, name: str, computes: str, **notes: str) -> Builder:
        return Builder(f"base_{name}", f"{computes}, in GF(p).", layout=self.layout, **notes)

    def _product_builder(self, name: Literal["mul", "sqr"]) -> Builder:
        if self.degree > 1:
            contract = CoefficientOperation(name, self.algebra)
            return Builder(f"base_{name}", contract, layout=self.layout, method=self.method)
        return operation(name, self.algebra, layout=self.layout, method=self.method)

    def span(self, count: int) -> Span:
        """Returns the bytes of `count` coefficients."""
        return Span(count * self.size, self.kind)

    @abstractmethod
    def stored(self, value: int) -> bytes: ...

    def stored_array(self, values: Iterable[int]) -> bytes:
        return b"".join(self.stored(value) if value else bytes(self.size) for value in values)

    def table(self, k: Builder, name: str, values: Iterable[int], doc: str) -> Pointer:
        return k.table(Table(name, self.stored_array(values), doc))

    @abstractmethod
    def decode(self, r: Pointer, source: Pointer) -> Value:
        """Returns all ones if the encoding is not canonical, else zero."""

    @abstractmethod
    def encode(self, out: Pointer, a: Pointer) -> None: ...

    @abstractmethod
    def from_word(self, r: Pointer, word: Value) -> None: ...

    @abstractmethod
    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None: ...

    @abstractmethod
    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None: ...

    @abstractmethod
    def neg(self, r: Pointer, a: Pointer) -> None: ...

    @abstractmethod
    def difference(self, a: Pointer, b: Pointer) -> Value:
        """Returns a word that is 0 exactly if a = b."""

    def equal(self, a: Pointer, b: Pointer | None, count: int = 1) -> Value:
        """Returns a W64 of all ones if `count` coefficients are equal. None is all zeros."""
        k = a.offset.builder
        seen = Carried([k.const(W64, 0)])
        for at in k.loop(count * self.size, seen, stride=self.size):
            other = b + at if b else self.table(k, "zero", [0], "The coefficient 0.")
            seen[0] = seen.values[0] | self.difference(a + at, other)
        return seen.values[0].eq(0)

    @abstractmethod
    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """Sets r to the reduced product. If b is the very object a, it may square."""

    def scale(self, r: Pointer, a: Pointer, factor: Pointer) -> None:
        """Multiplies every coefficient of an element by `factor`, which lies outside r."""
        k = r.offset.builder
        for at in k.loop(self.degree * self.size, stride=self.size):
            k.call(self.mul, r + at, a + at, factor)

    # The parts of a product of polynomials.

    @abstractmethod
    def add_factors(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """Sets r to a sum that is only good as a factor of `multiply_wide`."""

    @abstractmethod
    def multiply_wide(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        """Sets the unreduced r to a b, or adds that to it. The same object twice is a square."""

    @abstractmethod
    def add_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        """Adds these multiples of unreduced values to r."""

    def combine_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        """Sets r to the sum of these multiples of unreduced values, which it does not overlap."""
        r.offset.builder.clear(r, self.wide_size, self.kind)
        self.add_wide(r, terms)

    @abstractmethod
    def reduce_all(self, r: Pointer, a: Pointer, count: int) -> None:
        """Sets `count` coefficients to what the unreduced ones at a stand for."""

    @cached_property
    def mul(self) -> Kernel:
        k = self._product_builder("mul")
        self.multiply(*binary(k, self.size))
        return k.finish()

    @cached_property
    def sqr(self) -> Kernel:
        k = self._product_builder("sqr")
        r, a = unary(k, self.size)
        self.multiply(r, a, a)
        return k.finish()

    @cached_property
    def repeated_sqr(self) -> Kernel | None:
        """The kernel (r, a, count) for a^(2^count), if a coefficient can stay in registers."""
        return None

    def _invert(self, r: Pointer, a: Pointer) -> None:
        """Inverts the stored number if a coefficient is one, and else its encoding."""
        k, size = r.offset.builder, self.encoded_size
        if self.digit_layout.limits is None:
            factor = self.digit_layout.radix**2 % self.prime
            k.call(number_inverse(self.algebra, self.target, self.size, factor), r, a)
            return
        number = k.scratch("number", size)
        self.encode(number, a)
        k.call(number_inverse(self.algebra, self.target, size, 1), number, number)
        self.decode(r, number)

    @cached_property
    def inv(self) -> Kernel:
        if self.degree > 1:
            k = Builder("base_inv", CoefficientOperation("inv", self.algebra), layout=self.layout)
        else:
            k = operation("inv", self.algebra, layout=self.layout)
        self._invert(*unary(k, self.size))
        return k.finish()

    @cached_property
    def sum(self) -> Kernel:
        k = self.builder("sum", "r = a + b")
        self.add(*binary(k, self.size))
        return k.finish()

    def _over_array(
        self, name: str, rule: Callable[..., None], size: int, places: Sequence[Pointer], count: int
    ) -> None:
        """Applies the rule to `count` neighbours. Long code gets a kernel, for all who need it."""
        k = places[0].offset.builder
        if self.wide_size <= _INLINE_VALUES * self.register_size or not count:
            for at in k.loop(count * size, stride=size):
                rule(*(place + at for place in places))
            return
        if name not in self._array_kernels:
            own = self.builder(name, "A step of a product of polynomials, on `count` coefficients")
            arrays = own.inout("r", None), *(own.input(x, None) for x in "ab"[: len(places) - 1])
            for at in own.loop(own.count("count") * size, stride=size):
                rule(*(array + at for array in arrays))
            self._array_kernels[name] = own.finish()
        k.call(self._array_kernels[name], *places, count)

    def add_all_factors(self, r: Pointer, a: Pointer, b: Pointer, count: int) -> None:
        self._over_array("add_factors", self.add_factors, self.size, (r, a, b), count)

    def add_all_wide(self, r: Pointer, sign: int, terms: Sequence[Pointer], count: int) -> None:
        """Adds or subtracts one or two arrays, which do not overlap r."""

        def rule(total: Pointer, *places: Pointer) -> None:
            self.add_wide(total, [(sign, place) for place in places])

        name = f"{'add' if sign > 0 else 'sub'}_wide_{len(terms)}"
        self._over_array(name, rule, self.wide_size, (r, *terms), count)

    def _wide_product(self, name: str, add: bool) -> Kernel:
        k = self.builder(name, f"r {'+=' if add else '='} a * b, not reduced")
        r = k.inout("r", self.wide_size) if add else k.output("r", self.wide_size)
        self.multiply_wide(r, k.input("a", self.size), k.input("b", self.size), add)
        return k.finish()

    @cached_property
    def product(self) -> Kernel:
        return self._wide_product("product", add=False)

    @cached_property
    def square(self) -> Kernel:
        k = self.builder("square", "r = a^2, not reduced")
        r, a = k.output("r", self.wide_size), k.input("a", self.size)
        self.multiply_wide(r, a, a, add=False)
        return k.finish()

    @cached_property
    def add_product(self) -> Kernel:
        return self._wide_product("add_product", add=True)
