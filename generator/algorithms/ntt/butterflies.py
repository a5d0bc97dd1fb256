"""The kernels that do one level of a transform, or with `undo` undo it but for a factor 2.

Each takes (a, twiddles, blocks, half): that many blocks of 2 `half` elements, and a twiddle for
each block. To undo a level, pass the twiddles' inverses.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from math import gcd
from typing import TypeVar

from ...contracts import NttLevel, NttScaling, NttTiles
from ...fields import Field, Reduced
from ...fields.element import Element, Formulas
from ...fields.lanes.base import Lanes
from ...fields.lanes.fixed_factors import for_fixed_factors
from ...ir import Builder, Index, Kernel, Pointer
from .tiles import ButterflyTiles

_T = TypeVar("_T")
_Rule = Callable[[_T, _T], _T]

_MOST_PLANES = 7  # for more, the shuffles of a tile cost more than short loads do
_INTERLEAVED = 2  # butterflies in one trip, which hide each other's latency
_LARGEST_GROUPED = 64  # bytes of an element; `mul_many` of larger ones may need most of the stack


def blocks_of(
    k: Builder, part: str, parts: int, size: int, twiddle_size: int
) -> Iterator[tuple[Pointer, Pointer, Index]]:
    """Declares a level's arguments. Yields each block, its twiddle, and the bytes of a part."""
    a, twiddles = k.inout("a", None), k.input("twiddles", None)
    blocks, length = k.count("blocks"), Index.of((k.count(part) * size).value())
    start = k.variables(0)
    for at in k.loop(blocks * twiddle_size, start, twiddle_size):
        yield a + start.index(), twiddles + at, length
        start[0] = start.index() + parts * length


class Butterflies(ABC):
    """A twiddle takes `twiddle_size` bytes. Halves of up to 2^short_levels elements are *short*."""

    twiddle_size: int
    short_levels = -1
    is_whole = False  # whether a twiddle is a whole element, and not a coefficient

    def __init__(self, field: Field, undo: bool) -> None:
        self.field, self.undo = field, undo
        self.prefix = "inverse_ntt" if undo else "ntt"

    @abstractmethod
    def stored(self, twiddle: int) -> bytes: ...

    @property
    @abstractmethod
    def scale(self) -> Kernel:
        """The kernel (r, c, a, count) that multiplies `count` twiddles by c. r may be c or a."""

    @abstractmethod
    def long_level(self, twisted: bool) -> Kernel:
        """Returns the kernel for halves that are not short, or for such with the twiddle 1."""

    def short_level(self, a: Pointer, twiddles: Pointer, blocks: Index, log_half: Index) -> None:
        """Calls what does one of the other levels. A block must get all of them, in their order."""
        raise TypeError("no half is short")

    def _butterfly(
        self, add: _Rule[_T], sub: _Rule[_T], twist: Callable[[_T], _T] | None, u: _T, v: _T
    ) -> tuple[_T, _T]:
        """Returns Cooley and Tukey's butterfly, or its transpose, Gentleman and Sande's."""
        if twist and self.undo:
            return add(u, v), twist(sub(u, v))
        v = twist(v) if twist else v
        return add(u, v), sub(u, v)

    def _start_scale(self, name: str, group: int) -> tuple[Pointer, Pointer, Pointer, Index]:
        contract = NttScaling(self.field.algebra, self.is_whole, group)
        return self._scale_arguments(Builder(name, contract, layout=self.field.layout))

    def _scale_arguments(self, k: Builder) -> tuple[Pointer, Pointer, Pointer, Index]:
        r = k.output("r", None)
        return r, k.input("c", self.twiddle_size, r), k.input("a", None, r), k.count("count")

    def _either_scale(self, group: int, many: Kernel, few: Kernel) -> Kernel:
        """Returns the kernel that calls `many` if its count is a multiple of the group."""
        items = "elements" if self.is_whole else "coefficients"
        k = self.field.builder("ntt_scale", f"r[i] = c * a[i] for `count` {items}")
        *arrays, count = self._scale_arguments(k)
        with k.when((count & (group - 1)).equals(0)):
            k.call(many, *arrays, count)
        with k.otherwise():
            k.call(few, *arrays, count)
        return k.finish()

    def _start_level(self, name: str, group: int, twisted: bool, method: str) -> Builder:
        """Without twiddles a level is its own inverse, so both directions share that kernel."""
        contract = NttLevel(
            self.field.algebra, self.is_whole, group, self.undo and twisted, twisted
        )
        if not twisted:
            return Builder("ntt_sums", contract, layout=self.field.layout)
        return Builder(f"{self.prefix}_{name}", contract, layout=self.field.layout, method=method)

    def _blocks(self, k: Builder) -> Iterator[tuple[Pointer, Pointer, Index]]:
        return blocks_of(k, "half", 2, self.field.size, self.twiddle_size)


class ElementButterflies(Butterflies):
    """For any field. A twiddle is a whole element.

    If `mul_many` works in lanes, it takes whole *groups* of as many elements as it has lanes.
    """

    is_whole = True

    def __init__(self, field: Field, undo: bool) -> None:
        super().__init__(field, undo)
        self.twiddle_size = field.size
        self._group = field.array_lanes.products.width if field.size <= _LARGEST_GROUPED else 1

    def stored(self, twiddle: int) -> bytes:
        return self.field.stored(twiddle)

    def _repeated(self, at: Pointer, factor: Pointer, group: int) -> None:
        for i in range(group):
            at.offset.builder.call(self.field.operations.copy, at + i * self.field.size, factor)

    def _scale_by(self, name: str, group: int) -> Kernel:
        r, c, a, count = self._start_scale(name, group)
        k, size, operations = count.builder, self.field.size, self.field.operations
        factors = k.scratch("factor", group * size)
        self._repeated(factors, c, group)
        for at in k.loop(count * size, stride=group * size):
            if group == 1:
                k.call(operations.mul, r + at, factors, a + at)
            else:
                k.call(operations.mul_many, r + at, factors, a + at, group)
        return k.finish()

    @cached_property
    def scale(self) -> Kernel:
        if self._group == 1:
            return self._scale_by("ntt_scale", 1)
        many, few = (
            self._scale_by("ntt_scale_many", self._group),
            self._scale_by("ntt_scale_few", 1),
        )
        return self._either_scale(self._group, many, few)

    def _one_by_one(self, name: str, twisted: bool) -> Kernel:
        k = self._start_level(name, 1, twisted, "One element at a time.")
        formulas = Formulas(k, self.field, inline=False)
        for block, twiddle, half in self._blocks(k):
            for at in k.loop(half, stride=self.field.size):
                places = block + at, block + half + at
                twist = formulas.load(twiddle).__mul__ if twisted else None
                u, v = map(formulas.load, places)
                results = self._butterfly(Element.__add__, Element.__sub__, twist, u, v)
                for result, place in zip(results, places, strict=True):
                    result.store(place)
        return formulas.finish()

    def _in_groups(self) -> Kernel:
        group, size, operations = self._group, self.field.size, self.field.operations
        k = self._start_level("level", group, True, f"{group} at a time, by calls on arrays.")
        factors, term = k.scratch("factors", group * size), k.scratch("term", group * size)
        for block, twiddle, half in self._blocks(k):
            self._repeated(factors, twiddle, group)
            for at in k.loop(half, stride=group * size):
                u, v = block + at, block + half + at
                if self.undo:
                    k.call(operations.sub_many, term, u, v, group)
                    k.call(operations.add_many, u, u, v, group)
                    k.call(operations.mul_many, v, factors, term, group)
                else:
                    k.call(operations.mul_many, term, factors, v, group)
                    k.call(operations.sub_many, v, u, term, group)
                    k.call(operations.add_many, u, u, term, group)
        return k.finish()

    def long_level(self, twisted: bool) -> Kernel:
        if self._group == 1 or not twisted:
            return self._one_by_one("level", twisted)
        k = self.field.builder(
            f"{self.prefix}_either_level", "a level, in groups if a half has any"
        )
        given = k.inout("a", None), k.input("twiddles", None), k.count("blocks")
        half = k.count("half")
        with k.when(half >= self._group):
            k.call(self._in_groups(), *given, half)
        with k.otherwise():
            k.call(self._one_by_one("short_level", twisted), *given, half)
        return k.finish()


class LaneButterflies(Butterflies):
    """An array is taken as an array of its coefficients, which `lanes` works on."""

    def __init__(self, field: Field, undo: bool, lanes: Lanes) -> None:
        super().__init__(field, undo)
        self.lanes, self.twiddle_size = lanes, lanes.size
        self._scaling = for_fixed_factors(lanes)  # which pays from two products on
        coefficients = field.size // lanes.size
        self._unit = gcd(coefficients, lanes.width)  # the lanes that any half is a multiple of
        self._tiles, self._planes = ButterflyTiles(lanes, coefficients), coefficients // self._unit
        self._tiles_at_once = _INTERLEAVED if self._planes == 1 else 1
        self.short_levels = self._tiles.levels

    def stored(self, twiddle: int) -> bytes:
        return self.lanes.stored_parts(twiddle)[0].to_bytes(self.twiddle_size, "little")

    def _scale_by(self, name: str, width: int, copies: int) -> Kernel:
        r, c, a, count = self._start_scale(name, copies * width)
        lanes = self._scaling if copies > 1 else self.lanes
        k, step = count.builder, width * lanes.size
        factor = lanes.factor(c)
        for first in k.loop(count * lanes.size, stride=copies * step):
            places = [first + i * step for i in range(copies)]
            products = [lanes.scale(factor, lanes.load_first(a + at, width)) for at in places]
            for at, product in zip(places, products, strict=True):
                lanes.store_first(r + at, product, width)
        return k.finish()

    @cached_property
    def scale(self) -> Kernel:
        many = self._scale_by("ntt_scale_many", self.lanes.width, _INTERLEAVED)
        few = self._scale_by("ntt_scale_few", 1, 1)
        return self._either_scale(_INTERLEAVED * self.lanes.width, many, few)

    def _strided(self, name: str, count: int, copies: int = 1, twisted: bool = True) -> Kernel:
        """Builds a level whose halves are multiples of `copies` times `count` coefficients."""
        lanes, step = self._scaling if copies > 1 else self.lanes, count * self.lanes.size
        method = f"{copies * count} at a time. {lanes.method}"
        k = self._start_level(name, copies * count, twisted, method)
        for block, twiddle, half in self._blocks(k):
            twist = partial(lanes.scale, lanes.factor(twiddle)) if twisted else None
            for at in k.loop(half, stride=copies * step):
                lows = [block + at + i * step for i in range(copies)]
                given = [[lanes.load_first(x, count) for x in (low, low + half)] for low in lows]
                results = [self._butterfly(lanes.add, lanes.sub, twist, u, v) for u, v in given]
                for low, (u, v) in zip(lows, results, strict=True):
                    lanes.store_first(low, u, count)
                    lanes.store_first(low + half, v, count)
        return k.finish()

    def long_level(self, twisted: bool) -> Kernel:
        return self._strided("level", self.lanes.width, _INTERLEAVED, twisted)

    def _tiled(self, log_half: int) -> Kernel:
        """Builds the level of one length of halves, which takes no `half`."""
        lanes, tiles = self.lanes, self._tiles
        method = (
            f"Tiles of {2 << tiles.levels} elements stay shuffled from one level to the next. "
            f"{lanes.method}"
        )
        before, after = (
            tuple(i * len(one) + place for i in range(self._tiles_at_once) for place in one)
            for one in (tiles.places(log_half, side) for side in (not self.undo, self.undo))
        )
        contract = NttTiles(self.field.algebra, 1 << log_half, self.undo, before, after)
        name = f"{self.prefix}_tiles_{1 << log_half}"
        k = Builder(name, contract, layout=self.field.layout, method=method)
        a, twiddles, blocks = k.inout("a", None), k.input("twiddles", None), k.count("blocks")
        step, spread = lanes.size << (tiles.levels - log_half), (2 << log_half) * self.field.size

        def butterflies(tile: Pointer, own: Pointer) -> list[tuple[Reduced, Reduced]]:
            twist = partial(lanes.mul, tiles.twiddles(own, log_half))
            pairs = tiles.load(tile, log_half, self.undo)
            return [self._butterfly(lanes.add, lanes.sub, twist, u, v) for u, v in pairs]

        for first in k.loop(blocks * lanes.size, stride=self._tiles_at_once * step):
            offsets = [first + i * step for i in range(self._tiles_at_once)]
            places = [(a + at * (spread // lanes.size), twiddles + at) for at in offsets]
            for tile, results in [(tile, butterflies(tile, own)) for tile, own in places]:
                tiles.store(tile, results, log_half, self.undo)
        return k.finish()

    def short_level(self, a: Pointer, twiddles: Pointer, blocks: Index, log_half: Index) -> None:
        k, levels, half = blocks.builder, self.short_levels, blocks.builder.index(1) << log_half
        with k.when(log_half.equals(levels)):
            k.call(self._strided("short_level", self.lanes.width), a, twiddles, blocks, half)
        if not levels:
            return
        is_narrow = log_half < levels
        if self._planes <= _MOST_PLANES:
            fills_tiles = blocks * half >= self._tiles_at_once << levels
            is_narrow &= ~fills_tiles
            with k.when(fills_tiles):
                for number in range(levels):
                    with k.when(log_half.equals(number)):
                        k.call(self._tiled(number), a, twiddles, blocks)
        with k.when(is_narrow):
            k.call(self._strided("narrow_level", self._unit), a, twiddles, blocks, half)


def lanes_of(field: Field) -> Lanes | None:
    """Returns the fastest arithmetic on the coefficients of an array, if there is any."""
    if field.degree == 1 and isinstance(field.array_lanes.scaling, Lanes):
        return field.array_lanes.scaling  # which is one element at a time, where that is faster
    return field.array_lanes.coefficients


def butterflies_of(field: Field, undo: bool) -> Butterflies:
    lanes = lanes_of(field)
    return LaneButterflies(field, undo, lanes) if lanes else ElementButterflies(field, undo)
