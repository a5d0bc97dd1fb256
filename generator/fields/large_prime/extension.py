"""The product of GF(p^m): a product of polynomials, and the remainder modulo the field's modulus.

| Remainder | When | Reductions modulo p |
|---|---|---|
| unreduced | the modulus has few small coefficients | m |
| terms | it has few large ones | 2m, and a product for each term and high coefficient |
| barrett | it has many | 6m, in three products of polynomials |
"""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache

from ...algebra.integers import ceil_div
from ...algebra.levels import TowerBasis
from ...algebra.odd_field import OddField, polynomial
from ...ir import Builder, Kernel, Pointer
from ..memory import offset_table
from .coefficients import PrimeField
from .polynomials import ExtensionProduct

_MAX_UNREDUCED_TERMS = 16


@lru_cache(maxsize=64)
def growth(field: OddField, limit: int) -> int | None:
    """Returns the factor by which an unreduced remainder grows coefficients; None past `limit`."""
    m = field.degree
    if len(field.tail) > _MAX_UNREDUCED_TERMS:
        return None
    terms = [min(d + 1, 2 * m - 1 - d) for d in range(2 * m - 1)]
    for d in reversed(range(m, 2 * m - 1)):
        if terms[d] > limit * m:
            return None
        for exponent, c in field.tail:
            terms[d - m + exponent] += abs(c) * terms[d]
    factor = ceil_div(max(terms), m)
    return factor if factor <= limit else None


class ExtensionMethod(ABC):
    """One way to multiply in a field of any degree, with its price in cycles.

    The coefficients in memory are the coordinates in `basis`, or else those of the powers of x.
    """

    name: str  # as in [tuning]
    price: float
    scratch_size = 0
    has_square = True  # whether `square` is faster than `multiply`

    def __init__(self, ring: PrimeField, basis: TowerBasis | None = None) -> None:
        self.field, self.ring, self.basis = ring.algebra, ring, basis
        self.size, self.span = ring.degree * ring.size, ring.span(ring.degree)
        self.base_product = ring.base_product
        self.layout = ring.layout + (" The basis is the tower's." if basis else "")

    def coefficients(self, element: int) -> list[int]:
        """Returns those that memory holds for an element of the flat field."""
        return self.field.coefficients(self.basis.number(element) if self.basis else element)

    @property
    @abstractmethod
    def method(self) -> str: ...

    @abstractmethod
    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """Adds the code of a whole multiplication, for a degree of at least 2."""

    @abstractmethod
    def square(self, r: Pointer, a: Pointer) -> None: ...


class ExtensionField(ExtensionMethod):
    """Multiplies polynomials, and takes the remainder."""

    def __init__(self, field: OddField, product: ExtensionProduct, unreduced: bool) -> None:
        super().__init__(product.ring)
        self.product, self.name, self._is_unreduced = product, product.name, unreduced
        self.has_square = product.squaring() is not product
        m, prices = field.degree, self.ring.prices
        base = prices.product + prices.reduction
        # All that lies in scratch is wiped.
        self.scratch_size = 2 * m * self.ring.wide_size + product.work_size(m)
        whole = product.price(m) + self.scratch_size / self.ring.target.widest.size
        folds = (m - 1) * len(field.tail)
        costs = {
            "terms": whole + 2 * m * prices.reduction + folds * (base + 3 * prices.wide_sum),
            "barrett": 3 * (whole + 2 * m * prices.reduction),
        }
        if unreduced:
            costs = {"unreduced": whole + m * prices.reduction + 2 * folds * prices.wide_sum}
        self.remainder = min(costs, key=lambda name: costs[name])
        self.price = base if m == 1 else costs[self.remainder]

    @property
    def method(self) -> str:
        if self.field.degree == 1:
            return self.ring.method
        remainder = {
            "unreduced": "The high coefficients are folded down before they are reduced.",
            "terms": "The high coefficients are reduced, then folded down term by term.",
            "barrett": "Barrett's remainder takes two more such products.",
        }[self.remainder]
        return f"By {self.product.description}. {remainder} {self.ring.method}"

    @cached_property
    def _whole_product(self) -> Kernel:
        """The product as a kernel, whose work space leaves the stack before the reductions run."""
        m = self.field.degree
        k = self.product.builder("polynomial_product", "as polynomials over GF(p), not reduced")
        r = k.output("r", 2 * m * self.ring.wide_size)
        a, b = (k.input(name, self.size) for name in "ab")
        work = k.scratch("work", max(self.product.work_size(m), 8))
        k.call(self.product.kernel(m), r, a, b, work)
        return k.finish()

    def _unreduced(self, k: Builder, a: Pointer, b: Pointer) -> Pointer:
        total = k.scratch("total", 2 * self.field.degree * self.ring.wide_size)
        k.call(self._whole_product, total, a, b)
        return total

    @cached_property
    def _long(self) -> Kernel:
        k = self.product.builder("long_mul", "as polynomials over GF(p)", layout=self.ring.layout)
        r = k.output("r", 2 * self.size)
        total = self._unreduced(k, k.input("a", self.size, r), k.input("b", self.size, r))
        self.ring.reduce_all(r, total, 2 * self.field.degree)
        return k.finish()

    def fold_unreduced(self, r: Pointer, total: Pointer) -> None:
        """Sets r to the element of an unreduced polynomial, which it overwrites."""
        k, ring, m, wide = r.offset.builder, self.ring, self.field.degree, self.ring.wide_size
        with k.step("fold the high coefficients, from the top"):
            for at in k.loop((m - 1) * wide, stride=wide):
                low = total + ((m - 2) * wide - at)
                for exponent, c in self.field.tail:
                    ring.add_wide(low + exponent * wide, [(c, low + m * wide)])
        with k.step("reduce the coefficients"):
            ring.reduce_all(r, total, m)

    def _fold_terms(self, k: Builder, total: Pointer) -> None:
        ring, m, size, tail = self.ring, self.field.degree, self.ring.size, self.field.tail
        factors = ring.table(k, "tail", (c for _, c in tail), "The nonzero terms of x^degree.")
        places = offset_table(
            k, "tail_places", [e * size for e, _ in tail], "Where those terms stand."
        )
        term = k.scratch("term", size)
        for at in k.loop((m - 1) * size, stride=size):
            low = total + ((m - 2) * size - at)
            for i in k.loop(len(tail)):
                k.call(ring.mul, term, low + self.size, factors + i * size)
                place = low + (places + 4 * i).load_index(4)
                k.call(ring.sum, place, place, term)

    def _barrett(self, k: Builder, total: Pointer) -> None:
        field, ring, m = self.field, self.ring, self.field.degree
        power = polynomial(field.characteristic, [*[0] * (2 * m - 1), 1])
        quotient = map(int, (power // field.modulus_polynomial).coeffs())
        reciprocal = ring.table(k, "reciprocal", quotient, "x^(2 degree - 1) over the modulus.")
        modulus = ring.table(k, "modulus", field.modulus[:m], "The modulus, without its top term.")
        high = total + self.size
        k.call(self._long, high, high, reciprocal)
        k.call(self._long, high, high + (m - 1) * ring.size, modulus)
        for at in k.loop(self.size, stride=ring.size):
            ring.sub(total + at, total + at, high + at)

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._multiply_by(self, r, a, b)

    def square(self, r: Pointer, a: Pointer) -> None:
        squaring = ExtensionField(self.field, self.product.squaring(), self._is_unreduced)
        self._multiply_by(squaring, r, a, a)

    def _multiply_by(self, first: "ExtensionField", r: Pointer, a: Pointer, b: Pointer) -> None:
        """`first` multiplies the factors. Any further products are of this object."""
        k = r.offset.builder
        if self.remainder == "unreduced":
            first.fold_unreduced(r, first._unreduced(k, a, b))
            return
        total = k.scratch("total", (3 if self.remainder == "barrett" else 2) * self.size)
        k.call(first._long, total, a, b)
        with k.step("the remainder"):
            (self._barrett if self.remainder == "barrett" else self._fold_terms)(k, total)
        self.span.copy(r, total)
