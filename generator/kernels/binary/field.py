"""GF(2^n) on one target: prices the reductions, products and register shapes, and picks."""

from functools import cache

from ...algebra.binary_field import BinaryField
from ...ir import V128, V256, W64, Builder, Kernel, Pointer, Value
from ...passes.cost import Cost, estimate
from ...targets import Target
from ..field.protocol import Choose, Element, Field, Wide
from ..field.signatures import binary
from . import product, reduction
from .frobenius import Frobenius
from .packed import Packed, PackedByCalls, inline_words, wide_size
from .polynomial import BROAD, NARROW, PAIRED, Shape
from .reduction import Reduction

_SHAPES = {"narrow": NARROW, "broad": BROAD}
_INLINE_CYCLES = 24
_LATENCY_WEIGHT = 0.25  # most calls overlap their neighbours, but not all


@cache
def _arithmetic(target: Target, shape: Shape, method: str, how: Reduction) -> Packed:
    kind = Packed if how.words <= inline_words(target) else PackedByCalls
    return kind(target, shape, method, how)


@cache
def _cost(f: Packed, squaring: bool = False) -> Cost:
    k = Builder("trial", "a product, for its price")
    r, a, b = binary(k, None)
    f.store(r, f.sqr(f.load(a)) if squaring else f.reduce(f.multiply_at(a, b)))
    return estimate(k.finish(), f.target)


def _price(f: Packed) -> float:
    cost = _cost(f)
    return cost.throughput + _LATENCY_WEIGHT * (cost.latency - cost.throughput)


def product_price(field: BinaryField, target: Target, method: str) -> float | None:
    """The cycles of a product with one of the reductions, or None if that is not possible."""
    how = Reduction(field, method)
    return _price(_arithmetic(target, NARROW, "karatsuba", how)) if how.is_possible() else None


def _choose(field: BinaryField, target: Target, chooser: Choose) -> Packed:
    """One choice at a time, each priced as a whole multiplication."""
    prices = {name: product_price(field, target, name) for name in reduction.METHODS}
    possible = {name: price for name, price in prices.items() if price is not None}
    how = Reduction(field, chooser.choose("reduction", possible))
    shapes = list(_SHAPES) if target.widest == V256 and how.words > 2 else ["narrow"]
    prices_of = {
        shape: {m: _price(_arithmetic(target, _SHAPES[shape], m, how)) for m in product.METHODS}
        for shape in shapes
    }
    # Each shape is priced at its best, so that forcing the product changes nothing else.
    shape = chooser.choose("registers", {name: min(prices_of[name].values()) for name in shapes})
    return _arithmetic(target, _SHAPES[shape], chooser.choose("product", prices_of[shape]), how)


class PackedField(Field):
    """`chooser` is asked for the keys of `spec.families.field.binary_tuning_keys`."""

    single: Packed
    lanes: Packed

    def __init__(self, field: BinaryField, target: Target, chooser: Choose) -> None:
        self.algebra, self.target = field, target
        self.characteristic, self.degree = 2, field.degree
        self.encoded_size, self.wide_size = -(-field.degree // 8), wide_size(field.degree)
        self.single = self.lanes = f = _choose(field, target, chooser)
        if target.has("clmul", V256) and not isinstance(f, PackedByCalls):
            method = chooser.choose(
                "lanes_product",
                {
                    m: _cost(_arithmetic(target, PAIRED, m, f.reduction)).throughput
                    for m in product.METHODS
                },
                general_key="product",
            )
            self.lanes = _arithmetic(target, PAIRED, method, f.reduction)
        self.inline = target.has("clmul", V128) and _cost(f).throughput <= _INLINE_CYCLES
        self.description = str(field)
        radix = f.reduction.radix_bits
        self.layout = (
            f"An element a is {f.size} bytes. Bit i is the coefficient of x^i in "
            f"{f'a x^{radix}' if radix else 'a'}, fully reduced."
        )
        self.method = f"{f.product.method.capitalize()} product, then {f.reduction.describe()}."
        self._frobenius = Frobenius(self, f, chooser, _cost(f), _cost(f, squaring=True))

    def from_coefficients(self, a: Element) -> Element:
        """For `single`: the element whose coefficients are the bits of these registers."""
        f = self.single
        if not f.reduction.radix_bits:
            return a
        return f.mul(a, f.constant(a[0].builder, f.reduction.stored(1)))

    def coefficients(self, a: Element) -> Element:
        f = self.single
        return f.reduce(f.wide_of(a)) if f.reduction.radix_bits else a

    def decode(self, at: Pointer) -> tuple[Element, Value]:
        size = self.encoded_size
        excess = (at + (size - 1)).load(W64, 1) >> self.degree - 8 * (size - 1)
        return self.from_coefficients(self.single.shape.load(at, size)), (-excess).sar(63)

    def encode(self, at: Pointer, a: Element) -> None:
        self.single.shape.store(at, self.coefficients(a), self.encoded_size)

    def from_word(self, word: Value) -> Element:
        f = self.single
        odd = f.mask(-(word & 1))
        return [odd & value for value in f.constant(word.builder, 1)]

    def load_wide(self, at: Pointer) -> Wide:
        return self.single.wide_of(self.single.shape.load(at, self.wide_size))

    def store_wide(self, at: Pointer, total: Wide) -> None:
        c = self.single.summed(total)
        self.single.shape.store(at, c.values(c.bits), self.wide_size)

    def frobenius(self, times: int) -> Kernel:
        return self._frobenius.cheapest(times)

    def gamma(self, k: int) -> Kernel:
        return self._frobenius.gamma(k)

    def inverse(self) -> Kernel:
        return self._frobenius.inverse()

    def square_root(self) -> Kernel:
        return self._frobenius.square_root()
