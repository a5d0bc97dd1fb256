"""This module fits a McEliece code to one target, and evaluates 1 / g everywhere.

Values are kept in *field order*: place p stands for the element whose bits are those of p
reversed. The secret permutation takes place j of a word of the code to place pi[j] of that order.
"""

from dataclasses import dataclass
from functools import cached_property

from ....algebra.integers import ceil_div
from ....algorithms.benes import BenesNetwork
from ....algorithms.fft import AdditiveFFT, FftShape
from ....algorithms.goppa import GoppaCode
from ....fields.bitsliced.slicing import to_block
from ....ir import Builder, Kernel


@dataclass(frozen=True)
class McElieceCode(GoppaCode):
    n: int

    @cached_property
    def benes(self) -> BenesNetwork:
        """It takes bits from field order to the code's order, and back."""
        return BenesNetwork(self.target, self.sliced.kind, self.m)

    @property
    def syndrome_bytes(self) -> int:
        return ceil_div(self.m * self.t, 8)

    @property
    def blocks(self) -> int:
        """A value for each element of the field takes this many blocks."""
        return self.q // self.sliced.width

    @property
    def value_bytes(self) -> int:
        return self.blocks * self.sliced.size

    def transform(self, name: str, length: int) -> AdditiveFFT:
        basis = tuple(1 << i for i in reversed(range(self.m)))
        return AdditiveFFT(name, FftShape(self.sliced, basis, length), self.target)

    @cached_property
    def fft(self) -> AdditiveFFT:
        """It takes polynomials of degree t: the Goppa polynomial and the error locator."""
        return self.transform("fft", self.t + 1)

    def _slicing_kernel(self) -> Kernel:
        sliced, fft, t, size = self.sliced, self.fft, self.t, self.sliced.kind.size
        k = Builder(
            "slice_goppa",
            f"the monic g, from its {t} low coefficients, in the order that the FFT takes.",
            layout=sliced.layout,
        )
        coefficients, g = k.output("coefficients", fft.coefficient_bytes), k.input("g", 2 * t)
        for block in range(fft.term_blocks):
            words = []
            for at in range(16 * size * block, 16 * size * (block + 1), size):
                length = max(0, min(size, 2 * t - at))
                word = (g + at).load(sliced.kind, length) if length else k.const(sliced.kind, 0)
                words.append(word ^ (1 << (8 * length)) if at <= 2 * t < at + size else word)
            (coefficients + block * sliced.size).store_words(to_block(sliced, words, 2))
        fft.arrange(k, coefficients)
        return k.finish()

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
        coefficients = work + self.value_bytes
        k.call(self._slicing_kernel(), coefficients, g)
        k.call(fft.kernel, work, coefficients)
        with k.step("invert"):
            sliced.invert_all(k, r, work, self.blocks, work + self.value_bytes)
        return k.finish()
