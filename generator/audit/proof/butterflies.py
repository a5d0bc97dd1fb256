"""Proves the kernels that an NTT is made of, for any counts and any twiddles."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import gcd
from typing import Any, NamedTuple

from ...algebra.binary_field import BinaryField
from ...algebra.odd_field import OddField
from ...contracts import NttLevel, NttPass, NttScaling, NttTiles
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


def _run_on_parts(
    program: Program, name: str, domain: Elements, items: Items, own: Region, parts: list[Region]
) -> None:
    """Runs any trip of a kernel (a, twiddles, blocks, length), on a group from each part.

    `own` is the memory from that block's twiddle on.
    """
    (_, block, trip, blocks, n, *_), size = symbols(), items.held.stride
    step, (a, twiddles) = parts[0].size, _arrays("a", "twiddles")
    common = gcd(step // size, items.per_element)
    length, trips = n * (step // size // common), n * (items.per_element // common)
    windows = {
        (a, ((len(parts) * block + j) * trips + trip) * step): Window(part, 2)
        for j, part in enumerate(parts)
    }
    windows[twiddles, block * size] = Window(own)
    LoopNest(program, domain, [blocks, trips], windows).run_nest(
        name, [a, twiddles, blocks, length]
    )


def level_claim(subject: Subject, contract: NttLevel) -> Claim:
    items, group = Items.of(subject, contract.field, contract.is_whole), contract.group

    def prove(program: Program, sample: Sample) -> None:
        domain = items.domain(sample, 2 * group + 1)
        (z,), twiddle = domain.elements("twiddles", 1)
        (us, low), (vs, high) = (domain.elements(name, group) for name in "uv")
        _run_on_parts(program, subject.model.name, domain, items, twiddle, [low, high])
        z = z if contract.twisted else None
        results = [
            _butterfly(domain, contract.inverse, z, *pair) for pair in zip(us, vs, strict=True)
        ]
        for memory, values in zip((low, high), zip(*results, strict=True), strict=True):
            domain.expect_elements(memory, values)

    return Claim("the butterflies of any number of blocks, of any whole groups", prove, given=items)


def levels_of_pass(contract: NttPass, r: int) -> list[tuple[int, list[int]]]:
    """Lists the levels that a pass stands for, if the twiddles of a block are the powers of r.

    Each is the eighths in half of a block, and the twiddles. The points of the pass's transform
    are those of these levels for r = 1, and f(r X) at a point is f at r times that point.
    """
    p = contract.field.characteristic
    roots = [pow(contract.root, exponent, p) for exponent in (0, 2, 1, 3)]
    levels = [(h, [pow(r, h, p) * z % p for z in roots[: 4 // h]]) for h in (4, 2, 1)]
    return levels[::-1] if contract.inverse else levels


def pass_claim(subject: Subject, contract: NttPass) -> Claim:
    items, group = Items.of(subject, contract.field, is_whole=False), contract.group
    layout, size, name = items.held.layout, items.held.stride, subject.model.name
    if not isinstance(layout, LargeLayout) or pow(contract.root, 4, layout.p) != layout.p - 1:
        raise ContractError("its root does not have the order 8 modulo a large prime")

    def result(domain: Elements, given: Sequence[Any], zs: Sequence[Any]) -> list[Any]:
        def twisted(xs: Sequence[Any]) -> list[Any]:
            return [xs[0], *(map(partial(domain.result, "mul"), zs, xs[1:]) if zs else xs[1:])]

        xs = list(given) if contract.inverse else twisted(given)
        for half, roots in levels_of_pass(contract, 1):
            constants = [[Quadratic.constant(z * layout.digits.radix % layout.p)] for z in roots]
            xs = butterflies(partial(_butterfly, domain, contract.inverse), xs, constants, half)
        return twisted(xs) if contract.inverse else xs

    def rows(domain: Elements, count: int) -> tuple[list[list[Any]], Region]:
        """Returns the twiddles of so many blocks, and memory that has nothing else."""
        pitch, found = contract.pitch * size, list[list[Any]]()
        memory = Region("twiddles", 6 * pitch + count * size)
        for at in range(0, 7 * pitch, pitch) if pitch else ():
            row, own = domain.elements("twiddles", count)
            memory.write(at, own.size, own.read(domain, 0, own.size, own.size), own.size)
            found.append(row)
        return [[row[block] for row in found] for block in range(count)], memory

    def prove_strided(program: Program, sample: Sample) -> None:
        domain = items.domain(sample, 8 * group + 7)
        (zs,), own = rows(domain, 1)
        given, parts = zip(*(domain.elements("a", group) for _ in range(8)), strict=True)
        _run_on_parts(program, name, domain, items, own, list(parts))
        results = [result(domain, xs, zs) for xs in zip(*given, strict=True)]
        for memory, values in zip(parts, zip(*results, strict=True), strict=True):
            domain.expect_elements(memory, values)

    def prove_last(program: Program, sample: Sample) -> None:
        step, length = items.per_element, 8 * items.per_element
        domain = items.domain(sample, (length + 7) * group)
        (zs, own), (xs, tile) = rows(domain, group), domain.elements("a", length * group)
        _run_on_tile(program, name, domain, (own, group, size), tile)
        for block, i in product(range(group), range(step)):
            places = slice(block * length + i, (block + 1) * length, step)
            xs[places] = result(domain, xs[places], zs[block])
        domain.expect_elements(tile, xs)

    prove = prove_last if contract.is_last else prove_strided
    return Claim("three levels of any number of blocks, of any whole groups", prove, given=items)


def butterflies(rule: Callable[..., Any], xs: list[Any], zs: Sequence[Any], half: int) -> list[Any]:
    """Applies a rule (z, u, v) to the halves of blocks, each of which has a twiddle z."""
    for start, z in zip(range(0, len(xs), 2 * half), zs, strict=True):
        for i in range(start, start + half):
            xs[i], xs[i + half] = rule(z, xs[i], xs[i + half])
    return xs


def _run_on_tile(
    program: Program, name: str, domain: Elements, own: tuple[Region, int, int], tile: Region
) -> None:
    """Runs any trip of a kernel (a, twiddles, blocks).

    `own` has the memory from the trip's first twiddle on, its blocks, and the bytes of a twiddle.
    """
    (memory, blocks, size), (_, trip, trips, *_) = own, symbols()
    a, twiddles = _arrays("a", "twiddles")
    windows = {
        (a, trip * tile.size): Window(tile, 1),
        (twiddles, trip * blocks * size): Window(memory),
    }
    LoopNest(program, domain, [trips], windows).run_nest(name, [a, twiddles, trips * blocks])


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
        domain = items.domain(sample, count + blocks)
        (zs, own), (xs, tile) = domain.elements("twiddles", blocks), domain.elements("a", count)
        _run_on_tile(program, subject.model.name, domain, (own, blocks, items.held.stride), tile)
        rule = partial(_butterfly, domain, contract.inverse)
        xs = butterflies(rule, in_order(xs, contract.before), zs, half)
        domain.expect_elements(tile, [xs[place] for place in contract.after])

    return Claim("the butterflies of any number of whole tiles", prove, given=items)
