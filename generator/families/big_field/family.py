"""3IC-p and pFLASH sign with a map in a big field, less one variable and some equations."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from ...choice import Chooser
from ...family import Variant
from ...fields.digits import DigitField, digit_field
from ...ir import Kernel
from ...targets import Target
from ..multivariate import MultivariateShape, MultivariateSignature
from ..multivariate.kernels.extension import BinaryExtension, OddExtension
from .kernels import central, projection
from .params import BigFieldParams, CStarParams, read_cstar, read_three_cycle

_ATTEMPTS_PER_MEAN = 256  # signing gives up after this many times the mean, which is about q
_DRIVER_STACK = 256


B = TypeVar("B", bound=BigFieldParams)


class BigField(MultivariateSignature[B]):
    elements: int  # of the extension, in and out of the central map

    @property
    def shape(self) -> MultivariateShape:
        p, n = self.params, self.elements * self.params.degree
        label = " ".join([self.spec.family, *map(str, p.keys().values())])
        return MultivariateShape(label, p.q, n, n, central_bytes=0, fixed=1, minus=p.minus)

    @property
    def attempts(self) -> int:
        return _ATTEMPTS_PER_MEAN * self.params.q

    @abstractmethod
    def central_kernels(self, base: DigitField, chooser: Chooser) -> list[Kernel]: ...

    def signing_doc(self) -> str:
        return (
            "Signs a message. The signature follows from sk and the message: rng is not called. It "
            "allocates. Its time reveals how many values it drew and discarded, such as guesses "
            f"for the removed equations. After {self.attempts} guesses it gives P_ERROR_ATTEMPTS: "
            "sk is damaged, or the set is a toy. On an error, sig is all zeros."
        )

    def derivation(self) -> Sequence[str]:
        s = self.shape
        return [
            f"The public key is {s.equations} of {s.m} quadratic polynomials, in {s.variables} of "
            f"{s.n} variables.",
            f"The last variable must come out as zero, so a signature takes about {s.q} attempts.",
        ]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        base, n = digit_field(self.params.q, target), self.shape.n
        own = Variant(
            [
                *self.central_kernels(base, chooser),
                projection.last_digit_kernel(base, n),
                *([] if base.format.binary else [projection.sign_kernel(base, n)]),
            ],
            drivers=["big_field/keypair.c.j2", "big_field/sign.c.j2"],
            context={"attempts": self.attempts},
            driver_stack=_DRIVER_STACK,
        )
        return Variant.joined([self.shared(base), own])


class ThreeCycle(BigField[BigFieldParams]):
    spec_keys, read = ("q", "degree", "minus"), staticmethod(read_three_cycle)
    elements = 3

    def title(self) -> str:
        p = self.params
        return f"3IC-p signatures over GF({p.q}^{p.degree}), minus {p.minus}"

    def security(self) -> str:
        return (
            "broken, for research only: 3IC with minus is broken, and 3IC-p only projects it "
            "(as of 2026-12)"
        )

    def central_kernels(self, base: DigitField, chooser: Chooser) -> list[Kernel]:
        extension = BinaryExtension if base.format.binary else OddExtension
        return central.cycle_kernels(extension(base, self.params.degree, chooser))


class CStar(BigField[CStarParams]):
    spec_keys, read = ("q", "degree", "minus", "alpha"), staticmethod(read_cstar)
    elements = 1

    def title(self) -> str:
        p = self.params
        return f"pFLASH signatures over GF({p.q}^{p.degree}), minus {p.minus}, alpha {p.alpha}"

    def security(self) -> str:
        return (
            "broken, for research only: C* with minus is broken, and pFLASH only projects it "
            "(as of 2026-12)"
        )

    def central_kernels(self, base: DigitField, chooser: Chooser) -> list[Kernel]:
        p = self.params
        return central.monomial_kernels(BinaryExtension(base, p.degree, chooser), p.alpha)
