"""A CFS code on one target: how its secrets are read, and the steps that all operations share.

A *polynomial* here is a run of blocks, the highest coefficient first, so each lane has its own.
The *support* is stored bitsliced, in groups of 256 positions whatever the width of a word.
"""

from dataclasses import dataclass
from functools import cached_property

from ....algebra.binary_field import BinaryField
from ....algorithms.fft import sliced_for_fft
from ....contracts import BlockOperation
from ....fields.bitsliced import Bitsliced
from ....ir import W64, Builder, Index, Kernel, Pointer, Type, Value

GROUP_BITS = 8
PLANE_BYTES = (1 << GROUP_BITS) // 8
ELEMENT_BYTES = 4


def everywhere(bit: Value, word: Type) -> Value:
    """The lowest bit of a 64-bit value, in every lane."""
    mask = -(bit & 1)
    return mask.splat(word) if word.is_vector else mask


@dataclass(frozen=True)
class Code:
    field: BinaryField
    t: int
    widest: Type

    @property
    def m(self) -> int:
        return self.field.degree

    @property
    def n(self) -> int:
        return self.field.order

    @cached_property
    def sliced(self) -> Bitsliced:
        return sliced_for_fft(self.field, self.widest)

    @property
    def support_bytes(self) -> int:
        return self.n * self.m // 8

    @property
    def support_layout(self) -> str:
        return (
            f"The support has {self.m} strings of {PLANE_BYTES} bytes for each 256 positions. "
            "Bit j of string i is the coefficient of x^i in the element at the j-th of them."
        )

    def planes(self, support: Pointer, position: Index) -> list[Pointer]:
        """The bytes that hold a position's bits."""
        group, byte = position >> GROUP_BITS, (position >> 3) & (PLANE_BYTES - 1)
        start = support + group * (self.m * PLANE_BYTES) + byte
        return [start + i * PLANE_BYTES for i in range(self.m)]

    @cached_property
    def run_kernel(self) -> Kernel:
        sliced = self.sliced
        k = Builder(
            "support_run",
            f"x = the elements at {sliced.lanes} positions, from a multiple of that number on.",
            layout=f"{sliced.layout} {self.support_layout}",
        )
        x, support = k.output("x", sliced.size), k.input("support", self.support_bytes)
        x.store_words([at.load(sliced.word) for at in self.planes(support, k.count("first"))])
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
        x.store_words([everywhere(bit, sliced.word) for bit in bits])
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
            element = (packed + (t - 1 - i) * ELEMENT_BYTES).load(W64, ELEMENT_BYTES)
            for bit in k.loop(self.m):
                word = everywhere(element >> bit.data(), sliced.word)
                (r + i * sliced.size + bit * sliced.word.size).store(word)
        return k.finish()

    @cached_property
    def scale_add_kernel(self) -> Kernel:
        sliced = self.sliced
        contract = BlockOperation("scale_add", sliced.field, sliced.lanes)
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

    def inverse_goppa(self, k: Builder, r: Pointer, x: Pointer, g: Pointer) -> None:
        """r[0] = 1 / g(x), by way of t blocks at r."""
        with k.step("1 / g(x)"):
            k.call(self.horner_kernel, r, g, x, self.t)
            k.call(self.sliced.inv_kernel, r, r + (self.t - 1) * self.sliced.size)

    def times_x(self, k: Builder, r: Pointer, a: Pointer, f: Pointer) -> None:
        """r = X a modulo the monic f, all of t blocks. A block of zeros follows a."""
        k.call(self.scale_add_kernel, r, a + self.sliced.size, a, f, self.t)
