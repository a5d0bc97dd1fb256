"""Primes of 16 bits or more: lists the ways to multiply, and lets the cost model pick one.

A way is a representation of GF(p), a method for polynomials over it, and a reduction. Prices come
from counts of operations, since even the size of a P_elem depends on the choice.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from ...algebra import amns
from ...algebra.amns import Amns
from ...algebra.chosen_prime import SeededPrime
from ...algebra.integers import ceil_div, round_up
from ...algebra.levels import TowerBasis, own_levels
from ...algebra.odd_field import OddField
from ...choice import Candidate, Chooser
from ...errors import InputError
from ...fields import Field
from ...fields.amns import dft, in_registers
from ...fields.amns.digits import AmnsDigits, term_cycles
from ...fields.amns.in_registers import RegisterDigits
from ...fields.amns.lagrange import LagrangeSums
from ...fields.amns.plain_dft import PlainDft
from ...fields.amns.register_dft import PairedFft, RegisterFft
from ...fields.large_prime import lane_numbers
from ...fields.large_prime.arrays import LimbField
from ...fields.large_prime.extension import ExtensionField, ExtensionMethod, growth
from ...fields.large_prime.field import LargeField
from ...fields.large_prime.lane_matrix import LaneMatrix
from ...fields.large_prime.lane_products import LaneBinomial, LaneLimbs, LaneSchoolbook
from ...fields.large_prime.levels import LevelExtension, LevelKernels, possible_halvings
from ...fields.large_prime.limbs import MAX_GROWTH, Limbs, can_be_compact
from ...fields.large_prime.polynomials import (
    ExtensionProduct,
    KaratsubaProduct,
    Schoolbook,
    halvings,
)
from ...fields.large_prime.reduction import PseudoMersenne
from ...fields.level_formulas import formulas_of, suitable_levels
from ...progress import Progress
from ...spec import Spec
from ...targets import LARGE_ELEMENT, STACK_LIMIT, TARGETS, Capability, Target
from .representation import Odd, tonelli_shanks_rule

_QUICK_DIMENSION = 32  # up to it, a lattice is reduced even if it cannot win
_SYSTEMS = 2  # that are priced for one field, apart from those that allow a long transform
_VECTOR_DIGITS = 8  # that a vector of 256 bits holds
_LEAST_PAIRED = 4  # coefficients of a factor that an FFT takes in pairs
_MOST_REORDERED = 24  # coefficients of a flat field that is multiplied level by level
_SCRATCH = STACK_LIMIT * 5 // 12  # for a product; the rest is for its callers' elements and powers
_SUM_SCRATCH = _SCRATCH + LARGE_ELEMENT  # for a sum of products, whose callers keep no powers

Way = Candidate[ExtensionMethod]


def _leaf_lengths(degree: int) -> list[int]:
    return list(
        dict.fromkeys(ceil_div(degree, 1 << level) for level in range(degree.bit_length() + 1))
    )


def _way(representation: str, reduction: str, extension: ExtensionMethod) -> Way:
    keys = {"representation": representation, "reduction": reduction}
    if extension.field.degree > 1:
        keys["product"] = extension.name
    keys["base_product"] = extension.base_product
    return Candidate(keys, extension.price, extension)


def _on(leaf: ExtensionProduct, longest: int, degree: int) -> ExtensionProduct:
    return leaf if longest >= degree else KaratsubaProduct(leaf, longest)


def _in_lanes(ring: LaneLimbs, unreduced: bool) -> Iterator[ExtensionField]:
    field, m = ring.algebra, ring.degree
    for longest in _leaf_lengths(m):
        leaf = LaneSchoolbook(ring, ring.largest_factor(halvings(m, longest)))
        if leaf.fits(longest):
            yield ExtensionField(field, _on(leaf, longest, m), unreduced)
    is_binomial = [exponent for exponent, _ in field.tail] == [0]
    if unreduced and is_binomial and (wrapping := LaneBinomial(field, ring)).fits():
        yield wrapping


def _by_matrix(ring: Limbs, tower: TowerBasis | None) -> Iterator[ExtensionMethod]:
    if LaneMatrix.suits(ring):
        matrix = LaneMatrix(ring, tower or own_levels(ring.algebra).flat)
        if matrix.fits():
            yield matrix


def _by_levels(
    field: OddField, tower: TowerBasis | None, target: Target, fold: bool
) -> Iterator[ExtensionMethod]:
    """Yields the ways in the basis of a tower: the spec's, or else the one inside the field."""
    own, m = suitable_levels(field, tower), field.degree
    if not own or (m > _MOST_REORDERED and not tower):
        return
    factor = ceil_div(formulas_of(own).weight(0), m)
    if factor > MAX_GROWTH:
        return
    compact = can_be_compact(field.characteristic, factor * m)
    ring = Limbs(field, target, factor, fold, compact)
    for count in possible_halvings(ring, own):
        if (kernels := LevelKernels(ring, own, count)).weight() <= ring.most_terms:
            yield LevelExtension(kernels, tower)
    yield from _by_matrix(ring, tower)


def _limb_ways(
    field: OddField, tower: TowerBasis | None, target: Target, asked_for: str | None
) -> Iterator[Way]:
    """Yields the ways on limbs. In [tuning], "montgomery" also stands for those that fold."""
    p, m, factor = field.characteristic, field.degree, growth(field, MAX_GROWTH)
    for fold in (False, True) if PseudoMersenne(p, target).is_possible() else (False,):
        ring = Limbs(field, target, factor or 1, fold)
        products = [_on(Schoolbook(ring), longest, m) for longest in _leaf_lengths(m)]
        extensions = [
            *(ExtensionField(field, product, bool(factor)) for product in products),
            *_by_levels(field, tower, target, fold),
        ]
        if m > 1 and lane_numbers.is_offered(target):
            extensions += _in_lanes(LaneLimbs(field, target, factor or 1, fold), bool(factor))
            extensions += _by_matrix(ring, None)
        name = "plain" if fold and asked_for != "montgomery" else "montgomery"
        yield from (_way(name, ring.reduction.name, extension) for extension in extensions)


def _digit_products(ring: AmnsDigits) -> Iterator[ExtensionProduct]:
    """Yields the products whose digits fit. Karatsuba's sums double them at each level."""
    m, system, n = ring.degree, ring.system, ring.system.dimension
    for longest in _leaf_lengths(m):
        digit = ring.rho << halvings(m, longest)
        largest_sum = 2 * longest * system.product_weight * digit**2
        if (abs(system.wrap) * digit < 2**31 and largest_sum < 2**63) or longest == m:
            yield _on(Schoolbook(ring), longest, m)
        if system.wrap != -1:  # then gamma is no root of unity
            continue
        points = max(4, 1 << (2 * longest - 3).bit_length())
        if longest > 1 and dft.fits(points, n, longest, digit):
            if isinstance(ring, RegisterDigits):
                yield _on(RegisterFft(ring, points, longest, digit), longest, m)
            else:
                yield _on(dft.AmnsFft(ring, points), longest, m)
        points = 1 << (longest - 1).bit_length()
        fits = longest >= _LEAST_PAIRED and dft.fits(points, n, longest + 1, digit)
        if fits and isinstance(ring, RegisterDigits):
            yield _on(PairedFft(ring, points, longest, digit), longest, m)


def _ring(
    digits: type[AmnsDigits], field: OddField, system: Amns, target: Target, gain: int
) -> tuple[AmnsDigits, bool] | None:
    """Returns digits with the fewest reductions possible, and whether the remainder comes first."""
    m = field.degree
    for factor in (growth(field, MAX_GROWTH), None):
        # In a plain DFT, each point adds a rotation of every product to every coefficient.
        terms = m * (factor or 1) * (2 * gain * m if gain > 1 else 1)
        for divisions in (1, 2):
            if rho := system.digit_bound(terms, divisions):
                return digits(system, field, target, rho, terms, divisions, gain), bool(factor)
    return None


def _digit_ways(field: OddField, system: Amns, target: Target) -> Iterator[Way]:
    m, order = field.degree, 2 * system.dimension
    kinds = [AmnsDigits, RegisterDigits] if in_registers.suits(system, target) else [AmnsDigits]
    for digits in kinds:
        if found := _ring(digits, field, system, target, 1):
            for product in _digit_products(found[0]):
                yield _way("amns", "montgomery", ExtensionField(field, product, found[1]))
    points = next((d for d in range(2 * m - 1, order + 1) if order % d == 0), 1)
    is_plain = system.wrap == -1 and points.bit_count() > 1
    if is_plain and (found := _ring(AmnsDigits, field, system, target, points)):
        yield _way("amns", "montgomery", ExtensionField(field, PlainDft(found[0]), found[1]))


def _obeys(way: Way, chooser: Chooser) -> bool:
    return all(chooser.forced(key) in (None, word) for key, word in way.keys.items())


def _fits_stack(extension: ExtensionMethod) -> bool:
    return extension.size > LARGE_ELEMENT or extension.scratch_size <= _SCRATCH


def _sums(extension: ExtensionMethod, chooser: Chooser) -> LagrangeSums | None:
    """Chooses how products are summed. None stands for reducing each of them."""
    if extension.field.degree == 1:
        return None
    sums, costs = LagrangeSums.of(extension), {"reduced": extension.price}
    if sums and (extension.size > LARGE_ELEMENT or sums.scratch_size <= _SUM_SCRATCH):
        costs["lagrange"] = sums.price
    return sums if chooser.choose("product_sums", costs) == "lagrange" else None


class LargePrime(Odd):
    def __init__(
        self,
        field: OddField,
        spec: Spec,
        progress: Progress,
        tower: TowerBasis | None = None,
        seeded: SeededPrime | None = None,
    ) -> None:
        super().__init__(field, tower)
        self._spec, self._progress, self._seeded = spec, progress, seeded
        self._ways = cache(self._list_ways)

    def _reduced(self, n: int, wrap: int) -> Amns | None:
        """Returns the system that LLL finds, if it leaves room for a product."""
        self._progress(f"reducing a lattice of dimension {n}")
        system = amns.reduced_system(self.field.characteristic, n, wrap)
        return system if system.digit_bound(self.field.degree, 2) else None

    def _cyclotomic_systems(self, largest: int) -> Iterator[Amns]:
        """Yields some with lambda = -1. More digits may allow a longer FFT."""
        m, found = self.field.degree, 0
        for n in amns.cyclotomic_dimensions(self.field.characteristic):
            has_transform = n == m or (n.bit_count() == 1 and n <= m)
            is_wanted = n <= largest and (found < _SYSTEMS or has_transform)
            if is_wanted and (system := self._reduced(n, -1)):
                found += 1
                yield system

    def _other_systems(self, largest: int) -> Iterator[Amns]:
        """Yields the shortest with another lambda, and the one that fills up its last vector."""
        p = self.field.characteristic

        def system_of(n: int) -> Amns | None:
            wrap = amns.least_lambda(p, n) if n <= largest else None
            return self._reduced(n, wrap) if wrap else None

        dimensions = amns.promising_dimensions(p, self.field.degree)
        if shortest := next(filter(None, map(system_of, dimensions)), None):
            yield shortest
            filled = round_up(shortest.dimension, _VECTOR_DIGITS)
            if shortest.dimension < filled <= _QUICK_DIMENSION and (system := system_of(filled)):
                yield system

    def _systems(self, largest: int) -> list[Amns]:
        """Returns the one that comes with a chosen prime, or else some of up to so many digits."""
        p, seeded = self.field.characteristic, self._seeded
        ready = amns.principal_system(p, seeded.short) if seeded else amns.binomial_system(p)
        if ready and ready.digit_bound(self.field.degree, 2):
            return [ready]
        cyclotomic = list(self._cyclotomic_systems(largest))
        shorter = cyclotomic[0].dimension - 1 if cyclotomic else largest
        return [*cyclotomic, *self._other_systems(shorter)]

    def _list_ways(self, target: Target) -> list[Way]:
        chooser, largest = Chooser(self._spec, target), amns.MAX_REDUCED_DIMENSION
        ways = list(_limb_ways(self.field, self.tower, target, chooser.forced("representation")))
        if chooser.forced("representation") != "amns" and chooser.forced("product") != "dft":
            # No method takes fewer than 2m - 1 products and m divisions, of n^2 terms each.
            terms = 3 * self.field.degree * term_cycles(target) * 64 / target.at_most(256).bits
            best = min(way.cost for way in ways)
            largest = max(_QUICK_DIMENSION, int((best / terms) ** 0.5))
        for system in self._systems(largest):
            ways += _digit_ways(self.field, system, target)
        return ways

    def _choose(self, target: Target, chooser: Chooser) -> ExtensionMethod:
        ways = self._ways(target)
        if chooser.forced("representation") == "amns" and not any(
            way.keys["representation"] == "amns" for way in ways
        ):
            raise InputError(
                f'{self._spec.origin}: tuning.representation = "amns" is not possible. '
                f"With up to {amns.MAX_REDUCED_DIMENSION} digits, those of a "
                f"{self.field.characteristic.bit_length()}-bit prime are too large for their "
                "products to fit 64 bits.\n"
                'Use "montgomery", or let characteristic_bits choose a prime that suits AMNS.'
            )
        if target.borrows_from:
            # Each layout has some operation at which it is the faster, if only negation. So the
            # older target's layout stays, and nothing gets slower, unless [tuning] needs another.
            older = target.borrows_from[-1]
            layout = self._choose(older, Chooser(self._spec, older)).layout
            alike = [way for way in ways if way.value.layout == layout and _obeys(way, chooser)]
            most = max((way.cost for way in alike), default=0)  # dearer ones stay, for `explain`
            ways = [way for way in ways if way.value.layout == layout or way.cost > most]
        # Of the ways that have the same words, one that fits the stack beats any that does not.
        best: dict[tuple[str, ...], Way] = {}
        for way in sorted(ways, key=lambda way: (not _fits_stack(way.value), way.cost)):
            best.setdefault(tuple(way.keys.values()), way)
        return chooser.best(list(best.values()))

    @cached_property
    def _chosen(self) -> dict[str, ExtensionMethod]:
        targets = (TARGETS[name] for name in self._spec.output.targets)
        return {t.name: self._choose(t, Chooser(self._spec, t)) for t in targets}

    def element_size(self) -> int:
        return max(extension.size for extension in self._chosen.values())

    def wide_size(self) -> int:
        return self.element_size()

    def gains_from(self) -> Collection[Capability]:
        return (
            Capability.SIGNED_LONG_PRODUCTS,
            Capability.TWO_CARRY_CHAINS,
            Capability.PRODUCTS_OF_52_BITS,
        )

    def _field_on(self, target: Target, chooser: Chooser) -> Field:
        extension, size = self._choose(target, chooser), self.element_size()
        if self.field.degree == 1 and isinstance(extension.ring, Limbs):
            return LimbField(extension, size, chooser)
        return LargeField(extension, size, _sums(extension, chooser))

    def square_root_rule(self) -> str:
        if self.field.degree == 1:
            return super().square_root_rule()
        return (
            "the r for which T(r) is the following root in GF(p), where a stands for T(r)^2: "
            f"{tonelli_shanks_rule(self.field.characteristic, 'the characteristic')} T takes the "
            "trace to the subfield of half the degree while the degree is even, and then the norm "
            "to GF(p). Where a trace is 0, it multiplies by a fixed constant instead."
        )

    def _has_amns(self) -> bool:
        ways = (way for name in self._chosen for way in self._ways(TARGETS[name]))
        return any(way.keys["representation"] == "amns" for way in ways)

    def derivation(self) -> Sequence[str]:
        lines = [f"p = {self.field.characteristic}."]
        for name, extension in self._chosen.items():
            ring = extension.ring
            origin = f" In the AMNS, {ring.system.origin}." if isinstance(ring, AmnsDigits) else ""
            lines.append(f"On {name}: {extension.layout}{origin} {extension.method}")
        if not self._has_amns():
            lines.append("No AMNS was found that could be faster.")
        return lines

    def usual_comparisons(self) -> Sequence[str]:
        return ("representation=montgomery", "representation=amns") if self._has_amns() else ()
