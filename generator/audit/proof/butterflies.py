"""Proves the kernels that an NTT is made of, for any counts and any twiddles."""

from collections.abc import Callable, Sequence
from functools import partial
from math import gcd
from typing import Any, NamedTuple

from ...algebra.binary_field import BinaryField
from ...algebra.odd_field import OddField
from ...contracts import NttLevel, NttScaling, NttTiles
from .array_claims import Elements
from .claims import Claim, ContractError, Sample, Subject
from .element_claims import WholeElements
from .elements import HeldField
from .executor import Program, Region, UnprovedError
from .field_claims import held_field
from .forms import residue_product, residue_sum
from .large_arrays import LargeElements
from .large_layout import LargeLayout
from .quadratics import Quadratic, linear_sum
from .small_field import SmallElements, SmallLayout
from .trips import LoopNest, Window, symbols


class Items(NamedTuple):
    """An array is items of the field `held`, and an element is `per_element` of them."""

    held: HeldField
    per_element: int
    is_whole: bool

    @staticmethod
    def of(subject: Subject, field: BinaryField | OddField, is_whole: bool) -> "Items":
        whole = held_field(subject, field)
        if is_whole:
            return Items(whole, 1, True)
        if isinstance(layout := whole.layout, SmallLayout):
            size = layout.width // 8
            held = HeldField(whole.p, 1, layout._replace(degree=1, size=size), size)
        elif (
            isinstance(layout, LargeLayout) and layout.size == layout.degree * layout.digits.stride
        ):
            held = held_field(subject, field, is_base=True)
        else:
            raise UnprovedError("an element is not found to be an array of coefficients")
        if whole.stride != whole.layout.size:
            raise UnprovedError("an array of elements has bytes that are not used")
        return Items(held, whole.stride // held.stride, False)

    def domain(self, sample: Sample, count: int) -> Elements:
        layout, p = self.held.layout, self.held.p
        if self.is_whole:
            return WholeElements(self.held, sample, count)
        if isinstance(layout, SmallLayout):
            small = partial(_result, partial(residue_sum, p=p), partial(residue_product, p=p), 1)
            return SmallElements((layout, layout), small, sample)
        assert isinstance(layout, LargeLayout)
        large = partial(_result, linear_sum, Quadratic.times, pow(layout.digits.radix, -1, p))
        return LargeElements((layout, layout), layout.size, large, sample)


def _result(
    total: Callable[..., Any],
    product: Callable[..., Any],
    factor: int,
    operation: str,
    inputs: Sequence[Any],
) -> list[Any]:
    """Adds, subtracts or multiplies two coefficients. Each product is also times `factor`."""
    (a,), (b,) = inputs
    if operation == "mul":
        return [total([(factor, product(a, b))])]
    return [total([(1, a), (1 if operation == "add" else -1, b)])]


def _butterfly(domain: Elements, inverse: bool, z: Any, u: Any, v: Any) -> tuple[Any, Any]:
    """A twiddle of None is 1."""
    if z is not None and not inverse:
        v = domain.result("mul", z, v)
    total, difference = domain.result("add", u, v), domain.result("sub", u, v)
    return total, domain.result("mul", z, difference) if z is not None and inverse else difference


def scaling_claim(subject: Subject, contract: NttScaling) -> Claim:
    items, group = Items.of(subject, contract.field, contract.is_whole), contract.group
    size = group * items.held.stride

    def prove(program: Program, sample: Sample) -> None:
        for in_place in (False, True):
            domain, (_, trip, trips, *_) = items.domain(sample, group + 1), symbols()
            ((factor,), held), (xs, given) = domain.elements("c", 1), domain.elements("a", group)
            result, (r, c, a) = given if in_place else Region("r", size), _arrays("r", "c", "a")
            windows = {
                (c, trip * 0): Window(held, 0),  # so no result can have taken its place yet
                (a, trip * size): Window(given, 1),
                (r, trip * size): Window(result, 1),
            }
            executor = LoopNest(program, domain, [trips], windows)
            executor.run_nest(subject.model.name, [r, c, a, trips * group])
            domain.expect_elements(result, [domain.result("mul", factor, x) for x in xs])

    return Claim("c * a[i], for any count of whole groups", prove, given=items)


def _arrays(*names: str) -> list[Region]:
    return [Region(name, 0) for name in names]


def level_claim(subject: Subject, contract: NttLevel) -> Claim:
    items, group = Items.of(subject, contract.field, contract.is_whole), contract.group
    size, common = items.held.stride, gcd(group, items.per_element)

    def prove(program: Program, sample: Sample) -> None:
        domain, (_, block, trip, blocks, n, *_) = items.domain(sample, 2 * group + 1), symbols()
        half, trips = n * (group // common), n * (items.per_element // common)
        (z,), twiddle = domain.elements("twiddles", 1)
        (us, low), (vs, high) = (domain.elements(name, group) for name in "uv")
        (a, twiddles), start = _arrays("a", "twiddles"), (2 * block * trips + trip) * group * size
        windows = {
            (twiddles, block * size): Window(twiddle),
            (a, start): Window(low, 2),
            (a, start + trips * group * size): Window(high, 2),
        }
        executor = LoopNest(program, domain, [blocks, trips], windows)
        executor.run_nest(subject.model.name, [a, twiddles, blocks, half])
        z = z if contract.twisted else None
        results = [
            _butterfly(domain, contract.inverse, z, *pair) for pair in zip(us, vs, strict=True)
        ]
        for memory, values in zip((low, high), zip(*results, strict=True), strict=True):
            domain.expect_elements(memory, values)

    return Claim("the butterflies of any number of blocks, of any whole groups", prove, given=items)


def in_order(values: Sequence[Any], places: Sequence[int]) -> list[Any]:
    """Sorts values, of which number i belongs at places[i]."""
    return [value for _, value in sorted(zip(places, values, strict=True), key=lambda x: x[0])]


def tiles_claim(subject: Subject, contract: NttTiles) -> Claim:
    items, count = Items.of(subject, contract.field, is_whole=False), len(contract.before)
    half = contract.half * items.per_element
    blocks, rest = divmod(count, 2 * half)
    if rest or not sorted(contract.before) == sorted(contract.after) == list(range(count)):
        raise ContractError("its places are not each coefficient of some blocks once")

    def prove(program: Program, sample: Sample) -> None:
        domain, (_, trip, trips, *_) = items.domain(sample, count + blocks), symbols()
        (zs, own), (xs, tile) = domain.elements("twiddles", blocks), domain.elements("a", count)
        a, twiddles = _arrays("a", "twiddles")
        windows = {(a, trip * tile.size): Window(tile, 1), (twiddles, trip * own.size): Window(own)}
        executor = LoopNest(program, domain, [trips], windows)
        executor.run_nest(subject.model.name, [a, twiddles, trips * blocks])
        xs = in_order(xs, contract.before)
        for i in (i for i in range(count) if not i // half % 2):
            z = zs[i // (2 * half)]
            xs[i], xs[i + half] = _butterfly(domain, contract.inverse, z, xs[i], xs[i + half])
        domain.expect_elements(tile, [xs[place] for place in contract.after])

    return Claim("the butterflies of any number of whole tiles", prove, given=items)
