"""GF(p^n) on one target: prices each product at each register width, and picks."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from ...algebra.odd_field import OddField
from ...choice import Chooser
from ...ir import V128, V256, W64, Builder, Kernel, Pointer, Type, Value
from ...passes.cost import estimate
from ...targets import Target
from .. import Field, Form, Operations, Reduced, Wide
from ..signatures import binary, unary
from . import encoding
from .arithmetic import (
    LONGEST_IN_REGISTERS,
    ByCalls,
    Coefficients,
    InRegisters,
    Karatsuba,
    OutOfLine,
    wide_size,
)
from .digits import Digits, element_size
from .folded import MOST_TERMS, Folded
from .frobenius import Frobenius
from .long_operations import LongOperations
from .powers import Powers
from .products import Product, Shifted, Single
from .shuffled import Shuffled

_INLINE_OPERATIONS = 130  # a longer product is a call
_STRAIGHT_OPERATIONS = 1300  # a longer one would crowd the instruction cache
_FRAME_BYTES = 42 * 1024
_LOOPED_WORDS = 12  # a longer element is added, compared and so on in loops
_LATENCY_WEIGHT = 0.25  # most calls overlap their neighbours, but not all
_REMAINDER_CYCLES = 6  # its operations wait for the whole product, and keep the next call out


@cache
def _digits(p: int, size: int, kind: Type, target: Target) -> Digits:
    """Unoptimised C gives each operation three registers' worth of stack, and large elements need
    much of the stack themselves.
    """
    frame = _FRAME_BYTES // (1 if size <= 512 else 3 if size <= 2048 else 6)
    return Digits(p, kind, target, min(_STRAIGHT_OPERATIONS, frame // (3 * target.widest.size)))


def _candidates(field: OddField, target: Target) -> Iterator[tuple[str, Coefficients]]:
    p, n = field.characteristic, field.degree
    size = element_size(p, n)
    if n == 1:
        yield Single.name, InRegisters(field, Single(_digits(p, size, W64, target), 1, 0))
        return
    wrap = field.tail[0][1] if len(field.tail) == 1 else 0
    kinds = {8: (W64, V128), 16: (V128, V256)}.get(size, ())
    for kind in [kind for kind in kinds if kind.bits <= target.widest.bits] or [target.widest]:
        digits = _digits(p, size, kind, target)
        products: list[Product] = [Shifted(digits, n, wrap)]
        if Shuffled.suits(digits):
            products.insert(0, Shuffled(digits, n, wrap))
            if 1 < len(field.tail) <= MOST_TERMS and products[0].operations <= digits.room:
                products.append(Folded(digits, field))
        for product in products:
            if size <= LONGEST_IN_REGISTERS and product.operations <= digits.room:
                f = InRegisters(field, product)
                if f.operations <= digits.room or f.words == 1:
                    yield product.name, f if f.operations <= _INLINE_OPERATIONS else OutOfLine(f)
        if digits.words(n) > 1:
            yield "karatsuba", Karatsuba(field, digits)


def _price(f: Coefficients, target: Target) -> float:
    if isinstance(f, ByCalls):
        kernel = f.kernels["mul"]
    else:
        k = Builder("trial", "a product, for its price")
        r, a, b = binary(k, None)
        f.store(r, f.reduce(f.multiply_at(a, b)))
        kernel = k.finish()
    cost = estimate(kernel, target)
    inner = f.inner if isinstance(f, OutOfLine) else f
    is_whole = isinstance(inner, InRegisters) and inner.product.outputs == f.field.degree
    waiting = 0 if is_whole else _REMAINDER_CYCLES
    return cost.throughput + _LATENCY_WEIGHT * (cost.latency - cost.throughput) + waiting


class SmallPrimeField(Field):
    """`chooser` is asked for the keys of `spec.families.field.small_prime_tuning_keys`."""

    algebra: OddField
    single: Coefficients

    def __init__(self, field: OddField, target: Target, chooser: Chooser) -> None:
        self.algebra, self.target, self._chooser = field, target, chooser
        p, n = field.characteristic, field.degree
        self.encoded_size, self.wide_size = n * field.coefficient_bytes, wide_size(p, n)
        priced = [(_price(f, target), name, f) for name, f in _candidates(field, target)]
        best: dict[str, tuple[float, Coefficients]] = {}
        for price, name, f in sorted(priced, key=lambda option: option[0]):
            best.setdefault(name, (price, f))
        chosen = chooser.choose("product", {name: price for name, (price, _) in best.items()})
        self._cycles, self.single = best[chosen]
        self.lanes, self.digits = self.single, self.single.digits
        self.inline = isinstance(self.single, InRegisters)
        self.description, self.method = str(field), self.single.describe()
        self.layout = (
            f"An element is {self.size} bytes: its coefficients, lowest first, each in "
            f"{self.digits.bits} bits and in [0, {p - 1}], then zeros."
        )

    @cached_property
    def _own_kernels(self) -> list[Kernel]:
        f = self.single
        if not isinstance(f, ByCalls):
            k = Builder("sqr", f"r = a^2, in {self.description}.", layout=self.layout)
            r, a = unary(k, self.size)
            f.store(r, f.reduce(f.multiply_at(a, a)))
            return [k.finish()]
        kernels = list(f.kernels.values())
        if isinstance(f, Karatsuba) and f.words > _LOOPED_WORDS:
            kernels += LongOperations(f, self.layout).kernels()
        return kernels

    def own_kernels(self) -> Sequence[Kernel]:
        return self._own_kernels

    def _counts(self) -> Iterator[tuple[int, int]]:
        """The number of each word, and of the digits from it on."""
        return enumerate(range(self.degree, 0, -self.digits.per_word))

    def stored(self, value: int) -> bytes:
        return self.digits.to_bytes(self.algebra.coefficients(value)).ljust(self.size, b"\0")

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        words = [encoding.read(self.digits, at, *place) for place in self._counts()]
        canonical = self.single.is_zero([encoding.excess(self.digits, word) for word in words])
        return words, ~canonical.resize(W64)

    def encode(self, at: Pointer, a: Reduced) -> None:
        for word, count in self._counts():
            encoding.write(self.digits, at, word, count, a[word])

    def from_word(self, word: Value) -> Reduced:
        digit = encoding.digit_of(self.digits, word).resize(self.digits.kind)
        return [digit, *self.single.zero(word.builder)[1:]]

    def load_wide(self, at: Pointer) -> Wide:
        return self.single.restore(at, Form.WIDE)

    def store_wide(self, at: Pointer, total: Wide) -> None:
        self.single.save(at, total)

    @cached_property
    def _powers(self) -> Powers:
        operations = Operations(self)
        maps = Frobenius(self.single, operations.mul, self._cycles, self._chooser)
        return Powers(maps, operations.sqr, self.layout)

    def frobenius(self, times: int) -> Kernel:
        return self._powers.frobenius.kernel(times)

    def gamma(self, k: int) -> Kernel:
        return self.frobenius(1 << k)

    def inverse(self) -> Kernel:
        return self._powers.inverse()

    def square_root(self) -> Kernel:
        return self._powers.square_root(with_inverse=False)

    def square_root_and_inverse(self) -> Kernel:
        """The kernel sqrt_inv(r, inverse, a), which returns what sqrt does."""
        return self._powers.square_root(with_inverse=True)
