"""Lists the ways to work on arrays of each kind of field, and lets the cost model pick."""

from collections.abc import Mapping
from functools import cache, cached_property

from ...algebra.binary_field import BinaryField
from ...algebra.odd_field import OddField
from ...choice import Candidate, Chooser
from ...ir import Pointer
from ...targets import Target
from ..binary import PackedField
from ..pricing import price
from ..protocol import Arithmetic, ArrayLanes, Field
from ..small_prime import SmallPrimeField
from ..tuning import has_lanes
from .base import Lanes
from .binary import CarrylessLanes
from .byte_planes import MaskedPlanes, MatrixPlanes, ShuffledPlanes
from .extension import PRODUCTS, ExtensionLanes
from .matrix import MatrixLanes
from .short_primes import ShortResidues

_MOST_MASKED_DEGREE = 16  # past it the code is long, and no faster than products of words
_SCALED_BLOCKS = 16  # that share one factor, in the price of `scale_add`


def product_cycles(target: Target, f: Arithmetic) -> float:
    """Returns the cycles for each of many products. Latency only breaks ties."""
    cost = price(target, lambda r, a, b: f.store(r, f.mul_at(a, b, f.width)))
    return (cost.throughput + cost.latency / 100) / f.width


def _scaling_cycles(target: Target, f: Arithmetic) -> float:
    def scale(r: Pointer, a: Pointer, c: Pointer) -> None:
        factor, step = f.factor(c), f.width * f.size
        for at in r.offset.builder.loop(_SCALED_BLOCKS * step, stride=step):
            f.store(r + at, f.add(f.load(r + at), f.scale(factor, f.load(a + at))))

    return price(target, scale).throughput / (_SCALED_BLOCKS * f.width)


def in_vectors(field: Field, base: Lanes, chooser: Chooser) -> tuple[Arithmetic, Lanes]:
    """Returns the fastest arithmetic on many elements, and the fastest of those over `base`."""
    algebra, target = field.algebra, field.target
    assert isinstance(algebra, OddField)
    best = base
    if isinstance(field.single, MatrixLanes):
        best = MatrixLanes(field.single.tower, base, field.size)
    elif algebra.degree > 1:
        ways = {method: ExtensionLanes(algebra, base, method, field.size) for method in PRODUCTS}
        costs = {method: product_cycles(target, f) for method, f in ways.items()}
        best = ways[chooser.choose("many_product", costs)]
    options = {"single": field.single, "lanes": best}
    candidates = [
        Candidate({"arrays": w}, product_cycles(target, f), f) for w, f in options.items()
    ]
    return chooser.best(candidates), best


class ShortPrimeField(SmallPrimeField):
    """Adds arrays in lanes to a field of a prime below 2^15."""

    @cached_property
    def array_lanes(self) -> ArrayLanes:
        base = ShortResidues(self.characteristic, self.target, self.target.widest)
        if not has_lanes(self.algebra):
            return ArrayLanes(self.lanes, self.lanes, coefficients=base)
        chosen, plain = in_vectors(self, base, self._chooser)
        return ArrayLanes(chosen, chosen, plain, base)


@cache
def _binary_ways(algebra: BinaryField, target: Target) -> Mapping[str, Lanes]:
    kind, ways = target.widest, dict[str, Lanes]()
    if target.has("affine", kind, 64):
        ways["matrices"] = MatrixPlanes(algebra, target, kind)
    elif algebra.degree <= _MOST_MASKED_DEGREE:
        ways["masks"] = MaskedPlanes(algebra, target, kind)
    if algebra.degree <= _MOST_MASKED_DEGREE and target.has("lookup", kind):
        ways["shuffles"] = ShuffledPlanes(algebra, target, kind)
    if algebra.degree > 8 and any(target.has("clmul", each) for each in target.types):
        ways["carryless"] = CarrylessLanes(algebra, target, kind)
    return ways


class ShortBinaryField(PackedField):
    """Adds arrays in lanes to GF(2^n), for n up to 32."""

    def __init__(self, field: BinaryField, target: Target, chooser: Chooser) -> None:
        super().__init__(field, target, chooser)
        self._chooser = chooser

    @cached_property
    def array_lanes(self) -> ArrayLanes:
        target, choose = self.target, self._chooser.choose
        ways = {"single": self.lanes, **_binary_ways(self.algebra, target)}
        products = {w: product_cycles(target, f) for w, f in ways.items() if w != "shuffles"}
        scalings = {w: _scaling_cycles(target, f) for w, f in ways.items()}
        return ArrayLanes(
            ways[choose("arrays", products)],
            ways[choose("scaling", scalings)],
            CarrylessLanes(self.algebra, target, target.widest),
        )
