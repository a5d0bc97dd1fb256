"""What the arithmetic of GF(p^m) asks of a representation of GF(p).

A coefficient takes `size` bytes, and an unreduced sum of products `wide_size`. In both, zero bytes
are zero. A method that takes pointers adds its code to their kernel; a result may be an input.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...ir import W64, Builder, Kernel, Pointer, Table, Type, Value
from ...targets import Target
from ..signatures import binary, unary

_INLINE_VALUES = 16  # of an unreduced coefficient whose sums are not worth a call


class Prices(NamedTuple):
    """Estimated cycles."""

    product: float
    reduction: float
    factor_sum: float
    wide_sum: float


class Coefficients(ABC):
    """`degree` is that of the whole field. If it is 1, `mul` and `sqr` are the public ones."""

    size: int
    wide_size: int
    register_size = 8  # the bytes that one instruction adds
    layout: str
    method: str
    prices: Prices
    inline_products = False  # whether a product is too short to be worth a call

    def __init__(self, prime: int, degree: int, target: Target) -> None:
        self.prime, self.degree, self.target = prime, degree, target
        self.encoded_size = (prime.bit_length() + 7) // 8
        self._array_kernels: dict[str, Kernel] = {}

    @property
    def kind(self) -> Type:
        """What to copy with. A vector load stalls on words that were stored just before."""
        return W64 if self.degree * self.size <= 64 else self.target.widest

    def builder(self, name: str, computes: str, **notes: str) -> Builder:
        name = name if self.degree == 1 and name in ("mul", "sqr") else f"base_{name}"
        return Builder(name, f"{computes}, in GF(p).", layout=self.layout, **notes)

    @abstractmethod
    def stored(self, value: int) -> bytes: ...

    def table(self, k: Builder, name: str, values: Iterable[int], doc: str) -> Pointer:
        zero = bytes(self.size)
        return k.table(Table(name, b"".join(self.stored(v) if v else zero for v in values), doc))

    @abstractmethod
    def decode(self, r: Pointer, source: Pointer) -> Value:
        """Gives all ones if the encoding is not canonical, else zero."""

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
        """A word that is 0 exactly if a = b."""

    @abstractmethod
    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """The whole product. If b is the very object a, it may square."""

    # The parts of a product of polynomials.

    @abstractmethod
    def add_factors(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """A sum that is only good as a factor of `multiply_wide`."""

    @abstractmethod
    def multiply_wide(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        """Sets the unreduced r to a b, or adds a b to it."""

    @abstractmethod
    def add_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        """Adds these multiples of unreduced values to r."""

    @abstractmethod
    def reduce_all(self, r: Pointer, a: Pointer, count: int) -> None:
        """Sets `count` coefficients to what the unreduced ones at a stand for."""

    @cached_property
    def mul(self) -> Kernel:
        k = self.builder("mul", "r = a * b", method=self.method)
        self.multiply(*binary(k, self.size))
        return k.finish()

    @cached_property
    def sqr(self) -> Kernel:
        k = self.builder("sqr", "r = a^2", method=self.method)
        r, a = unary(k, self.size)
        self.multiply(r, a, a)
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
        k = self.builder(name, f"r {'+' * add}= a * b, not reduced")
        r = k.inout("r", self.wide_size) if add else k.output("r", self.wide_size)
        self.multiply_wide(r, k.input("a", self.size), k.input("b", self.size), add)
        return k.finish()

    @cached_property
    def product(self) -> Kernel:
        return self._wide_product("product", add=False)

    @cached_property
    def add_product(self) -> Kernel:
        return self._wide_product("add_product", add=True)
