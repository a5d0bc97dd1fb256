"""GF(p^n) for a prime between 2^15 and 2^64 and a small degree, with every product inline.

Sums and products come from `lanes/`, at a width of 1 for single elements. Inverses, square roots
and Frobenius maps are those of any large prime.
"""

from collections.abc import Sequence
from functools import cached_property

from ..algebra.levels import TowerBasis
from ..algebra.odd_field import OddField
from ..choice import Candidate, Chooser
from ..contracts import DigitLayout
from ..ir import W64, Pointer, Type, Value
from ..targets import Target
from .in_memory import InMemory
from .lanes.base import Lanes
from .lanes.choosing import in_vectors, product_cycles
from .lanes.extension import PRODUCTS, ExtensionLanes
from .lanes.half_word_primes import HalfWordFolding, HalfWordMontgomery
from .lanes.matrix import MatrixLanes
from .lanes.residues import HALF, ScaledResidues
from .lanes.word_primes import SplitWordMontgomery, WordMontgomery
from .lanes.word_sums import WordColumns
from .large_prime.coefficients import CoefficientPrices, PrimeField
from .large_prime.extension import ExtensionMethod
from .large_prime.field import LargeField
from .products import ProductKernels
from .protocol import ArrayLanes, Form, Reduced


def coefficient_size(prime: int) -> int:
    return 4 if prime < HALF else 8


def _reductions(prime: int, target: Target, kind: Type) -> dict[str, ScaledResidues]:
    """Returns GF(p) by each reduction that suits the prime."""
    if prime > HALF and kind.is_vector:
        return {"montgomery": SplitWordMontgomery(prime, target, kind)}
    if prime > HALF:
        return {"montgomery": WordMontgomery(prime, target)}
    ways: dict[str, ScaledResidues] = {"montgomery": HalfWordMontgomery(prime, target, kind)}
    if (folding := HalfWordFolding(prime, target, kind)).is_possible():
        ways["fold"] = folding
    return ways


def _choose_reduction(prime: int, target: Target, chooser: Chooser) -> str:
    """The reduction fixes how an element is stored, so arrays and single elements share it."""
    single, many = (_reductions(prime, target, kind) for kind in (W64, target.widest))
    candidates = []
    for name, f in single.items():
        is_plain = f.radix == 1 and chooser.forced("representation") != "montgomery"
        keys = {"representation": "plain" if is_plain else "montgomery", "reduction": name}
        cycles = product_cycles(target, f) + product_cycles(target, many[name])
        candidates.append(Candidate(keys, cycles, name))
    return chooser.best(candidates)


class _Coefficients(PrimeField):
    """Offers GF(p) in one register as the coefficients in memory that large primes work on."""

    inline_products = True

    def __init__(self, algebra: OddField, f: ScaledResidues) -> None:
        super().__init__(algebra, f.target)
        self.f, self.size, self.wide_size, self.method = f, f.size, f.wide_size, f.method
        held = f"a 2^{f.bits} mod p" if f.radix > 1 else "a"
        self.layout = f"A coefficient a is the {f.bits} bits of {held}, fully reduced."
        self.digit_layout = DigitLayout(1, f.size, f.size, f.size, 1 << f.bits, f.radix)
        cycles = product_cycles(f.target, f)
        self.prices = CoefficientPrices(cycles / 3, 2 * cycles / 3, cycles / 3, cycles / 3)

    def stored(self, value: int) -> bytes:
        return self.f.stored_parts(value)[0].to_bytes(self.size, "little")

    def read(self, source: Pointer) -> tuple[Reduced, Value]:
        """Returns the coefficient or 0, and a mask that is set if the encoding is not canonical."""
        number = source.load(W64, self.encoded_size)
        bad = self.f.is_not_canonical([number])
        return self.f.from_encoding([number.without(bad)]), bad

    def write(self, out: Pointer, a: Value) -> None:
        out.store(self.f.to_encoding([a])[0], self.encoded_size)

    def decode(self, r: Pointer, source: Pointer) -> Value:
        value, bad = self.read(source)
        self.f.store(r, value)
        return bad

    def encode(self, out: Pointer, a: Pointer) -> None:
        self.write(out, *self.f.load(a))

    def from_word(self, r: Pointer, word: Value) -> None:
        self.f.store(r, self.f.from_word(word))

    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store(r, self.f.add(self.f.load(a), self.f.load(b)))

    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store(r, self.f.sub(self.f.load(a), self.f.load(b)))

    def neg(self, r: Pointer, a: Pointer) -> None:
        self.f.store(r, self.f.neg(self.f.load(a)))

    def difference(self, a: Pointer, b: Pointer) -> Value:
        return self.f.load(a)[0] ^ self.f.load(b)[0]

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store(r, self.f.mul_at(a, b, 1))

    def add_factors(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.add(r, a, b)

    def multiply_wide(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        f, product = self.f, self.f.multiply_at(a, b)
        f.save(r, f.accumulate(f.restore(r, Form.WIDE), product) if add else product)

    def add_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        f, k = self.f, r.offset.builder
        multiples = [
            f.multiply(f.reduce(f.restore(at, Form.WIDE)), f.constant(k, c)) for c, at in terms
        ]
        f.save(r, f.total([f.restore(r, Form.WIDE), *multiples]))

    def reduce_all(self, r: Pointer, a: Pointer, count: int) -> None:
        f = self.f
        for i in r.offset.builder.loop(count):
            f.store(r + i * self.size, f.reduce(f.restore(a + i * self.wide_size, Form.WIDE)))


class _Inline(ExtensionMethod):
    """Offers an arithmetic in registers as the product that large primes work with."""

    def __init__(self, ring: _Coefficients, f: Lanes, basis: TowerBasis | None) -> None:
        super().__init__(ring, basis)
        self._f, self.price = f, ring.degree**2 * (ring.prices.product + ring.prices.reduction)

    @property
    def method(self) -> str:
        return self._f.method

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._f.store(r, self._f.mul_at(a, b, 1))

    def square(self, r: Pointer, a: Pointer) -> None:
        self._f.store(r, self._f.sqr_at(a))


class WordField(LargeField):
    """`chooser` is asked for the keys of `tuning.field_tuning_keys`."""

    single: Lanes  # type: ignore[assignment]
    inline = True

    def __init__(
        self, algebra: OddField, target: Target, chooser: Chooser, tower: TowerBasis | None = None
    ) -> None:
        p, self._chooser = algebra.characteristic, chooser
        self._base_lanes = base = _reductions(p, target, W64)[_choose_reduction(p, target, chooser)]
        self._coefficients, size = _Coefficients(algebra, base), algebra.degree * base.size
        single: Lanes = base
        if algebra.degree > 1:
            ways = {method: ExtensionLanes(algebra, base, method, size) for method in PRODUCTS}
            ways |= {"matrix": MatrixLanes(tower, base, size)} if tower else {}
            costs = {method: product_cycles(target, f) for method, f in ways.items()}
            single = ways[chooser.choose("product", costs)]
        held = tower if isinstance(single, MatrixLanes) else None
        super().__init__(_Inline(self._coefficients, single, held), size)
        self.single = single
        self.lanes, self.method = self.single, self.single.method
        self.products = ProductKernels(self.single, self.layout, self.method)
        self.in_memory = InMemory(self)
        if algebra.degree == 1:  # the kernels for coefficients are then the public ones
            self.ring.mul, self.ring.sqr = self.products.mul, self.products.sqr

    @cached_property
    def array_lanes(self) -> ArrayLanes:
        single, kind = self.single, self.target.widest
        if not kind.is_vector:
            return ArrayLanes(single, single, single, self._base_lanes)
        base = _reductions(self.characteristic, self.target, kind)[self._base_lanes.reduction]
        chosen, wide = in_vectors(self, base, self._chooser)
        sums = WordColumns(chosen) if isinstance(chosen, SplitWordMontgomery) else None
        return ArrayLanes(chosen, chosen, single if chosen is single else wide, base, sums)

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        step, bad, values = self.ring.encoded_size, at.offset.builder.const(W64, 0), []
        for start in range(0, self.encoded_size, step):
            value, refused = self._coefficients.read(at + start)
            values += value
            bad |= refused
        return values, bad

    def encode(self, at: Pointer, a: Reduced) -> None:
        for i, coefficient in enumerate(a):
            self._coefficients.write(at + i * self.ring.encoded_size, coefficient)

    def from_word(self, word: Value) -> Reduced:
        return [*self._base_lanes.from_word(word), *self.single.zero(word.builder)[1:]]
