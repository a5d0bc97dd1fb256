"""GF(2^n) on one target: prices the reductions, products and register shapes, and picks."""

import itertools
from collections.abc import Sequence
from functools import cache

from ...algebra.binary_field import BinaryField
from ...algebra.frobenius import images
from ...algebra.integers import ceil_div
from ...choice import Candidate, Chooser
from ...ir import V128, V256, W64, Kernel, Pointer, Value
from ...passes.cost import Cost
from ...targets import Target
from ..in_memory import InMemory
from ..pricing import price, product_price, term_price
from ..products import ProductKernels
from ..protocol import Field, Reduced
from ..tuning import BINARY_REDUCTIONS
from . import product
from .frobenius import BinaryFrobenius
from .matrices import rows_method
from .packed import Methods, PackedArithmetic, PackedByCalls, fits_inline
from .polynomial import BROAD, NARROW, PAIRED, RegisterShape
from .reduction import BinaryReduction

_SHAPES = {"narrow": NARROW, "broad": BROAD}
_INLINE_CALLS = 2  # a product is inline if it costs no more than the overhead of so many calls
# The share of calls that wait for the one before, instead of overlapping it.
_CHAINED_PRODUCTS, _CHAINED_SQUARINGS = 0.25, 0.5


@cache
def _arithmetic(target: Target, shape: RegisterShape, methods: Methods) -> PackedArithmetic:
    kind = (
        PackedArithmetic
        if fits_inline(target, methods.reduction, methods.direct)
        else PackedByCalls
    )
    return kind(target, shape, methods)


@cache
def _cost(f: PackedArithmetic, squaring: bool = False) -> Cost:
    if squaring:
        return price(f.target, lambda r, a, _: f.store(r, f.sqr_at(a)))
    return product_price(f.target, f)


def _price(f: PackedArithmetic, squaring: bool = False) -> float:
    cost = _cost(f, squaring)
    weight = _CHAINED_SQUARINGS if squaring else _CHAINED_PRODUCTS
    return cost.throughput + weight * (cost.latency - cost.throughput)


def _price_among_many(f: PackedArithmetic) -> float:
    """Returns the cycles of a squaring, which is mostly its reduction. Latency only breaks ties."""
    cost = _cost(f, squaring=True)
    return cost.throughput + cost.latency / 20


def reduction_price(field: BinaryField, target: Target, method: str) -> float | None:
    """Returns the cycles of a multiplication and a squaring, or None if `method` is impossible."""
    methods = Methods("karatsuba", "karatsuba", BinaryReduction(field, method))
    if not methods.reduction.is_possible():
        return None
    shape = BROAD if target.has("clmul", V256) and methods.reduction.words > 2 else NARROW
    f = _arithmetic(target, shape, methods)
    return _price(f) + _price(f, squaring=True)


def _choose(
    field: BinaryField, target: Target, chooser: Chooser
) -> tuple[PackedArithmetic, PackedArithmetic]:
    """Returns the arithmetic on one element and on many. The reduction is chosen first."""
    prices = {name: reduction_price(field, target, name) for name in BINARY_REDUCTIONS}
    possible = {name: cycles for name, cycles in prices.items() if cycles is not None}
    how = BinaryReduction(field, chooser.choose("reduction", possible))

    def trial(
        shape: RegisterShape, direct: str, prepared: str = "karatsuba", by: BinaryReduction = how
    ) -> PackedArithmetic:
        return _arithmetic(target, shape, Methods(direct, prepared, by))

    names = list(_SHAPES) if target.widest.bits >= BROAD.bits and how.words > 2 else ["narrow"]
    candidates = []
    for name, method in itertools.product(names, product.METHODS):
        f = trial(_SHAPES[name], method)
        candidates.append(Candidate({"registers": name, "product": method}, _price(f), f))
    single = chooser.best(candidates)
    shape, method = single.shape, single.direct.method
    if not fits_inline(target, how, method):
        return single, single
    lanes, many, by = shape, method, how
    inline = [m for m in product.METHODS if fits_inline(target, how, m)]
    if target.has("clmul", V256):
        lanes = PAIRED
        alike = (BinaryReduction(field, name) for name in possible)
        costs = {
            r.method: _price_among_many(trial(lanes, "karatsuba", by=r))
            for r in alike
            if r.radix_bits == how.radix_bits and fits_inline(target, r, method)
        }
        by = BinaryReduction(field, chooser.choose("many_reduction", costs, "reduction"))
        costs = {m: _cost(trial(lanes, m, by=by)).throughput for m in inline}
        many = chooser.choose("many_product", costs, "product")
    costs = {m: term_price(target, trial(lanes, many, m)).throughput for m in inline}
    prepared = chooser.choose("dot_product", costs, "product")
    return trial(shape, method, prepared), trial(lanes, many, prepared, by)


class PackedField(Field):
    """`chooser` is asked for the keys of `tuning.binary_tuning_keys`."""

    algebra: BinaryField
    single: PackedArithmetic
    lanes: PackedArithmetic

    def __init__(self, field: BinaryField, target: Target, chooser: Chooser) -> None:
        self.algebra, self.target = field, target
        self.encoded_size = ceil_div(field.degree, 8)
        self.single, self.lanes = _choose(field, target, chooser)
        f = self.single
        is_short = _cost(f).throughput <= _INLINE_CALLS * target.cpu.dependent_call_cycles
        self.inline = target.has("clmul", V128) and is_short
        self.description = str(field)
        radix = f.reduction.radix_bits
        self.layout = (
            f"An element a is {f.size} bytes. Bit i is the coefficient of x^i in "
            f"{f'a x^{radix}' if radix else 'a'}, fully reduced."
        )
        self.method = f.describe_product()
        self._frobenius = BinaryFrobenius(self, f, chooser, _cost(f), _cost(f, squaring=True))
        self.products = ProductKernels(self.single, self.layout, self.method)
        self.in_memory = InMemory(self)

    def stored(self, value: int) -> bytes:
        return self.single.reduction.stored(value).to_bytes(self.size, "little")

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        f, size = self.single, self.encoded_size
        excess = (at + (size - 1)).load(W64, 1) >> (self.degree - 8 * (size - 1))
        a = f.shape.load(at, size)
        if f.reduction.radix_bits:
            a = f.mul(a, f.constant(excess.builder, f.reduction.stored(1)))
        return a, (-excess).sar(63)

    def encode(self, at: Pointer, a: Reduced) -> None:
        f = self.single
        coefficients = f.reduce(f.wide_of(a)) if f.reduction.radix_bits else a
        f.shape.store(at, coefficients, self.encoded_size)

    def from_word(self, word: Value) -> Reduced:
        f = self.single
        odd = f.mask(-(word & 1))
        return [odd & value for value in f.constant(word.builder, 1)]

    def frobenius(self, times: int) -> Kernel:
        return self._frobenius.cheapest(times)

    def gamma(self, k: int) -> Kernel:
        return self._frobenius.gamma(k)

    def frobenius_bit_images(self, times: int) -> Sequence[int]:
        return images(self.algebra, times, self.degree, self.single.reduction.radix_bits)

    def apply_bit_matrix(self, r: Pointer, a: Pointer, name: str, images: Sequence[int]) -> None:
        k, method = r.offset.builder, rows_method(self.single)
        table = k.table(
            method.table(name, images, "What each bit of the input adds to the result.")
        )
        self.single.store(r, method.apply(k, table, a, ceil_div(self.degree, method.unit)))

    def inverse(self) -> Kernel:
        return self._frobenius.inverse()

    def square_root(self) -> Kernel:
        return self._frobenius.square_root()
