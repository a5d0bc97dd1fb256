"""A Goppa code's shape on one target, and the kernel that evaluates 1 / g everywhere.

Values are kept in *field order*: place p stands for the element whose bits are those of p
reversed. The secret permutation takes place j of a word of the code to place pi[j] of that order.
"""

from dataclasses import dataclass
from functools import cached_property

from ....algebra.binary_field import BinaryField
from ....algebra.integers import ceil_div
from ....algorithms.fft import AdditiveFFT, Shape, sliced_for_fft
from ....fields.bitsliced import Bitsliced
from ....fields.bitsliced.slicing import to_block
from ....ir import Builder, Kernel, Type


@dataclass(frozen=True)
class Code:
    field: BinaryField
    n: int
    t: int
    widest: Type

    @property
    def m(self) -> int:
        return self.field.degree

    @property
    def q(self) -> int:
        return self.field.order

    @cached_property
    def sliced(self) -> Bitsliced:
        return sliced_for_fft(self.field, self.widest)

    @property
    def blocks(self) -> int:
        """Blocks that hold a value for each element of the field."""
        return self.q // self.sliced.lanes

    @property
    def value_bytes(self) -> int:
        return self.blocks * self.sliced.size

    def transform(self, name: str, length: int) -> AdditiveFFT:
        basis = tuple(1 << i for i in reversed(range(self.m)))
        return AdditiveFFT(name, Shape(self.sliced, basis, length))

    @cached_property
    def fft(self) -> AdditiveFFT:
        """For polynomials of degree t: the Goppa polynomial and the error locator."""
        return self.transform("fft", self.t + 1)

    @cached_property
    def inverse_goppa_kernel(self) -> Kernel:
        sliced, fft, t = self.sliced, self.fft, self.t
        k = Builder(
            "inverse_goppa",
            "r = 1 / g(x) for every x of the field, in field order.",
            layout=f"{sliced.layout} g has its {t} low coefficients in 2 bytes each, of which the "
            "bits above the degree are ignored; it is monic. `work` is left holding secrets.",
            method="The FFT, then one inversion shared by all blocks.",
        )
        r, work = k.output("r", self.value_bytes), k.output("work", 2 * self.value_bytes)
        g = k.input("g", 2 * t)
        coefficients, size = work + self.value_bytes, sliced.word.size
        count = ceil_div(t + 1, sliced.lanes)
        with k.step("slice g"):
            for block in range(count):
                words = []
                for at in range(16 * size * block, 16 * size * (block + 1), size):
                    length = max(0, min(size, 2 * t - at))
                    word = (g + at).load(sliced.word, length) if length else k.const(sliced.word, 0)
                    words.append(word ^ (1 << (8 * length)) if at <= 2 * t < at + size else word)
                (coefficients + block * sliced.size).store_words(to_block(sliced, words, 2))
            for (plane,) in fft.planes(k, coefficients):
                fft.store_plane(plane, fft.to_layout(fft.load_plane(plane, count)))
        k.call(fft.kernel, work, coefficients)
        with k.step("invert"):
            sliced.invert_all(k, r, work, self.blocks, work + self.value_bytes)
        return k.finish()
