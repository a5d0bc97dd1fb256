"""This module reads a CFS code's secrets, and has the steps that all operations share.

A *polynomial* here is a run of blocks, the highest coefficient first, so each lane has its own.
The *support* is stored bitsliced, in groups of 256 positions whatever the width of a word.
"""

from dataclasses import dataclass
from functools import cached_property

from ....algorithms.goppa import GoppaCode, GoppaCoefficients, Points
from ....contracts import BlockOperation
from ....fields.bitsliced import Bitsliced
from ....ir import W64, Builder, Index, Kernel, Pointer, Type, Value
from ..params import ELEMENT_BYTES, GROUP

GROUP_BITS = GROUP.bit_length() - 1
PLANE_BYTES = GROUP // 8


def everywhere(bit: Value, word: Type) -> Value:
    """Returns the lowest bit of a W64 in every lane."""
    return (-(bit & 1)).splat(word)


@dataclass(frozen=True)
class CfsCode(GoppaCode):
    """Its length is q, the number of elements in the field."""

    @cached_property
    def sliced(self) -> Bitsliced:
        """A word holds at most one group, which the format stores, and guesses, together."""
        return Bitsliced(self.field, self.target.at_most(min(GROUP, self.q // 2)))

    @property
    def support_bytes(self) -> int:
        return self.q * self.m // 8

    @property
    def support_layout(self) -> str:
        return (
            f"The support has {self.m} strings of {PLANE_BYTES} bytes for each {GROUP} positions. "
            "Bit j of string i is the coefficient of x^i in the element at the j-th of them."
        )

    def planes(self, support: Pointer, position: Index) -> list[Pointer]:
        """Returns the bytes that hold a position's bits."""
        group, byte = position >> GROUP_BITS, (position >> 3) & (PLANE_BYTES - 1)
        start = support + group * (self.m * PLANE_BYTES) + byte
        return [start + i * PLANE_BYTES for i in range(self.m)]

    @cached_property
    def run_kernel(self) -> Kernel:
        sliced = self.sliced
        k = Builder(
            "support_run",
            f"x = the elements at {sliced.width} positions, from a multiple of that number on.",
            layout=f"{sliced.layout} {self.support_layout}",
        )
        x, support = k.output("x", sliced.size), k.input("support", self.support_bytes)
        x.store_words([at.load(sliced.kind) for at in self.planes(support, k.count("first"))])
        return k.finish()

    @cached_property
    def element_kernel(self) -> Kernel:
        sliced = self.sliced
        k = Builder(
            "support_element",
            "x = the element at one position, in every lane.",
            layout=f"{sliced.layout} {self.support_layout}",
        )
        x, support = k.output("x", sliced.size), k.input("support", self.support_bytes)
        position = k.count("position")
        bits = (at.load(W64, 1) >> (position & 7).data() for at in self.planes(support, position))
        x.store_words([everywhere(bit, sliced.kind) for bit in bits])
        return k.finish()

    @cached_property
    def spread_kernel(self) -> Kernel:
        sliced, t = self.sliced, self.t
        k = Builder(
            "spread_polynomial",
            f"r = {t} coefficients, each in every lane of a block, the highest first.",
            layout=f"{sliced.layout} `packed` has {ELEMENT_BYTES} bytes for each, the lowest "
            "first, whose bits above the degree are ignored.",
        )
        r, packed = k.output("r", t * sliced.size), k.input("packed", t * ELEMENT_BYTES)
        for i in k.loop(t):
            element = packed + (t - 1 - i) * ELEMENT_BYTES
            sliced.store(r + i * sliced.size, sliced.load_splat(element, ELEMENT_BYTES))
        return k.finish()

    @cached_property
    def scale_add_kernel(self) -> Kernel:
        sliced = self.sliced
        contract = BlockOperation("scale_add", sliced.algebra, sliced.width)
        k = Builder("scale_add", contract, layout=sliced.layout)
        r = k.output("r", None)
        c, x, a = k.input("c", None, alias=r), k.input("x", sliced.size), k.input("a", None)
        for at in k.loop(k.count("count") * sliced.size, stride=sliced.size):
            product = sliced.mul(sliced.load(x), sliced.load(a + at))
            (r + at).store_words(sliced.add(product, sliced.load(c + at)))
        return k.finish()

    @cached_property
    def horner_kernel(self) -> Kernel:
        sliced, size = self.sliced, self.sliced.size
        k = Builder(
            "horner",
            "divides a monic polynomial of that degree by X + x. r gets the quotient, then the "
            "remainder, which is the value at x.",
            layout=f"{sliced.layout} `f` and `r` leave out the leading 1.",
        )
        r, f, x = k.output("r", None), k.input("f", None), k.input("x", size)
        r.store_words(sliced.add(sliced.load(f), sliced.load(x)))
        for at in k.loop((k.count("degree") - 1) * size, stride=size):
            product = sliced.mul(sliced.load(x), sliced.load(r + at))
            (r + at + size).store_words(sliced.add(product, sliced.load(f + at + size)))
        return k.finish()

    def readers(self, x: Pointer, g: Pointer) -> tuple[Points, GoppaCoefficients]:
        """Returns readers of a block of elements, and of g as `spread_kernel` leaves it."""
        sliced = self.sliced
        return lambda: sliced.load(x), lambda i: sliced.load(g + i * sliced.size)

    def times_x(self, k: Builder, r: Pointer, a: Pointer, f: Pointer) -> None:
        """Emits r = X a modulo the monic f, all of t blocks. A block of zeros must follow a."""
        k.call(self.scale_add_kernel, r, a + self.sliced.size, a, f, self.t)
