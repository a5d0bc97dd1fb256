"""A tower on one target, with its top level kept apart from the flat field below it."""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.integers import ceil_div
from ...algorithms.frobenius import FrobeniusMaps
from ...algorithms.square_roots import binary_square_root
from ...contracts import PartLayout
from ...ir import W64, Builder, Kernel, Pointer, Value
from ...passes.cost import estimate
from ..in_memory import InLoops
from ..memory import Span
from ..protocol import Field, Reduced
from ..signatures import operation, unary
from ..small_prime import SmallPrimeField
from ..small_prime.powers import PowersInBaseP
from .arithmetic import TopLevelArithmetic, calling_subfield, in_subfield
from .formulas import TopLevel, combinations


def _window(words: Sequence[Value], start: int, stop: int) -> list[Value]:
    """Returns the bits of some words from `start` to `stop`. Those outside the words are zero."""
    k, found = words[0].builder, []
    for at in range(start, stop, 64):
        places = ((64 * i - at, word) for i, word in enumerate(words))
        moved = [w << by if by > 0 else w >> -by for by, w in places if abs(by) < 64]
        found.append(k.xor_all([k.const(W64, 0), *moved]) & ((1 << min(64, stop - at)) - 1))
    return found


class TopLevelField(Field):
    """`below` is the field `top.below`, and `size` the bytes of a P_elem."""

    single: TopLevelArithmetic
    holds_tower = True
    inline = False

    def __init__(self, top: TopLevel, below: Field, size: int) -> None:
        self.top, self.below, self.target = top, below, below.target
        self.algebra, self.description = top.levels.field, str(top.levels.field)
        self._part_bits = below.degree if self.characteristic == 2 else 8 * below.encoded_size
        self.encoded_size = ceil_div(top.count * self._part_bits, 8)
        ways = (TopLevelArithmetic(top, below.single, size, halves) for halves in (True, False))
        f = self.single = self.lanes = min(
            ways, key=lambda way: estimate(way.kernels.mul, self.target).throughput
        )
        self.products, self.layout, self.method = f.kernels, f.kernels.layout, f.kernels.method
        self.in_memory, self._maps = _InParts(self), _TopLevelFrobenius(self)

    @property
    def part_layout(self) -> PartLayout:
        return PartLayout(self.top.count, self.below.size, self.top.basis)

    def stored(self, value: int) -> bytes:
        return b"".join(map(self.below.stored, self.top.parts(value))).ljust(self.size, b"\0")

    def _places(self, k: Builder) -> tuple[Pointer, Pointer]:
        """Returns room for one part and for its encoding."""
        below = self.below
        return k.shared_scratch("part", below.size), k.shared_scratch("bytes", below.encoded_size)

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        k, below, bits = at.offset.builder, self.below, self._part_bits
        words, (part, encoding) = Span(self.encoded_size, W64).load(at), self._places(k)
        values, end = [], self.top.count * bits
        for start in range(0, end, bits):
            Span(below.encoded_size, W64).store(encoding, _window(words, start, start + bits))
            k.call(in_subfield(self.algebra, below.operations.from_bytes), part, encoding)
            values += below.single.load(part)
        if isinstance(below, SmallPrimeField):
            return values, below.decode(at, self.top.count)[1]
        (excess,) = _window(words, end, end + 8)
        return values, (-excess).sar(63)

    def encode(self, at: Pointer, a: Reduced) -> None:
        k, below, whole = at.offset.builder, self.below, Span(self.encoded_size, W64)
        (part, encoding), moved = self._places(k), []
        for i, values in enumerate(self.single.parts(a)):
            below.single.store(part, values)
            k.call(in_subfield(self.algebra, below.operations.to_bytes), encoding, part)
            words, start = Span(below.encoded_size, W64).load(encoding), -i * self._part_bits
            moved.append(_window(words, start, start + 8 * whole.size))
        whole.store(at, [k.xor_all(column) for column in zip(*moved, strict=True)])

    def from_word(self, word: Value) -> Reduced:
        lowest = self.below.from_word(word)
        return [*lowest, *self.single.zero(word.builder)[len(lowest) :]]

    def frobenius(self, times: int) -> Kernel:
        return self._maps.kernel(times)

    def inverse(self) -> Kernel:
        method = "The other conjugates of a, over its norm in the level below."
        k = operation("inv", self.algebra, layout=self.layout, method=method)
        (r, a), mul = unary(k, self.size), self.products.mul
        others, norm = k.scratch("others", self.size), k.scratch("norm", self.size)
        conjugate = self.frobenius(self.below.degree)
        k.call(conjugate, others, a)
        for _ in range(self.top.count - 2):
            k.call(mul, others, others, a)
            k.call(conjugate, others, others)
        k.call(mul, norm, others, a)
        with k.step("the norm is its lowest part, and zeros"):
            k.call(in_subfield(self.algebra, self.below.operations.inv), norm, norm)
        k.call(mul, r, others, norm)
        return k.finish()

    @cached_property
    def _powers(self) -> PowersInBaseP:
        """All Frobenius maps cost much the same, so the shortest chain is the best."""
        return PowersInBaseP(self, self.in_memory.span, lambda _: 1)

    def square_root(self) -> Kernel:
        if self.characteristic == 2:
            return binary_square_root(self, self.frobenius(self.degree - 1))
        return self._powers.square_root(with_inverse=False)

    def square_root_and_inverse(self) -> Kernel:
        return self._powers.square_root(with_inverse=True)


class _InParts(InLoops):
    def add_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        r.offset.builder.call(self.field.operations.add, r, a, b)


class _TopLevelFrobenius(FrobeniusMaps):
    field: TopLevelField

    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        k.notes.append(("Method", "The subfield's map of each part, times the image of its power."))
        below, top, algebra = self.field.below, self.field.top, self.field.top.formulas.field
        f, image, terms = below.single, k.scratch("image", below.size), []
        for at in self.field.single.offsets:
            if times % below.degree:
                k.call(below.frobenius(times % below.degree), image, a + at)
            terms.append(f.widen(f.load(image if times % below.degree else a + at)))
        y = algebra.frobenius(top.levels.variables[-1], times)
        constants = [top.parts(algebra.pow(y, i)) for i in range(top.count)]
        self.field.single.store_parts(r, combinations(f, k, terms, constants))
        return calling_subfield(self.field.algebra, k.finish())
