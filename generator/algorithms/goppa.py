"""This module holds what all schemes on a binary Goppa code share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..algebra.binary_field import BinaryField
from ..fields.bitsliced import Bitsliced, Block
from ..ir import Builder, Index, Pointer
from ..targets import Target
from .fft import sliced_for_fft
from .recurrences import BerlekampMassey

Points = Callable[[], Block]  # reads the elements x, one in each lane
GoppaCoefficients = Callable[[Index | int], Block]  # reads g's coefficient of X^(t - 1 - i)


@dataclass(frozen=True)
class GoppaCode:
    """This is a code on one target, whose Goppa polynomial g is monic and has degree t."""

    field: BinaryField
    t: int
    target: Target

    @property
    def m(self) -> int:
        return self.field.degree

    @property
    def q(self) -> int:
        return self.field.order

    @cached_property
    def sliced(self) -> Bitsliced:
        return sliced_for_fft(self.field, self.target)

    @property
    def solver(self) -> BerlekampMassey:
        """It finds the locator of one syndrome, or a Goppa polynomial."""
        return BerlekampMassey(self.sliced, self.target, self.t)


def inverse_goppa(
    k: Builder, sliced: Bitsliced, r: Pointer, x: Points, g: GoppaCoefficients, t: int
) -> None:
    """Emits r = 1 / g(x) for one block, by Horner's rule."""
    with k.step("1 / g(x)"):
        sliced.store(r, sliced.add(x(), g(0)))
        for i in k.loop(t - 1):
            sliced.store(r, sliced.add(sliced.mul(sliced.load(r), x()), g(i + 1)))
        k.call(sliced.inv_kernel, r, r)


def parity_check_rows(
    k: Builder, sliced: Bitsliced, rows: Pointer, x: Points, g: GoppaCoefficients, t: int
) -> None:
    """Emits the blocks x^i / g(x) for i < t. Each word is a part of a row of the matrix."""
    inverse_goppa(k, sliced, rows, x, g, t)
    with k.step("times each power of x"):
        for at in k.loop((t - 1) * sliced.size, stride=sliced.size):
            sliced.store(rows + at + sliced.size, sliced.mul(sliced.load(rows + at), x()))
