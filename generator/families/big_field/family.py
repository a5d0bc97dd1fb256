"""3IC-p and pFLASH signatures: a map in a big field, less one variable and some equations."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from ...choice import Chooser
from ...family import Variant
from ...fields.digits import Digits, digits_for
from ...ir import Kernel
from ...targets import Target
from ..multivariate import MultivariateSignature, Shape
from .kernels import central, projection
from .kernels.extension import BinaryExtension, OddExtension
from .params import BigFieldParams, CStarParams, read_cstar, read_three_cycle

_PATIENCE = 256  # times q, which is about the mean number of attempts
_DRIVER_STACK = 256


B = TypeVar("B", bound=BigFieldParams)


class BigField(MultivariateSignature[B]):
    elements: int  # of the extension, in and out of the central map

    @property
    def shape(self) -> Shape:
        p, n = self.params, self.elements * self.params.degree
        label = " ".join([self.spec.family, *map(str, p.keys().values())])
        return Shape(label, p.q, n, n, central_bytes=0, fixed=1, minus=p.minus)

    @property
    def attempts(self) -> int:
        return _PATIENCE * self.params.q

    @abstractmethod
    def central_kernels(self, d: Digits, chooser: Chooser) -> list[Kernel]: ...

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
        d, n = digits_for(self.params.q, target), self.shape.n
        own = Variant(
            [
                *self.central_kernels(d, chooser),
                projection.last_digit_kernel(d, n),
                *([] if d.form.binary else [projection.sign_kernel(d, n)]),
            ],
            drivers=["big_field/keypair.c.j2", "big_field/sign.c.j2"],
            context={"attempts": self.attempts},
            driver_stack=_DRIVER_STACK,
        )
        return Variant.joined([self.shared(d), own])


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

    def central_kernels(self, d: Digits, chooser: Chooser) -> list[Kernel]:
        extension = BinaryExtension if d.form.binary else OddExtension
        return central.cycle_kernels(extension(d, self.params.degree, chooser))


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

    def central_kernels(self, d: Digits, chooser: Chooser) -> list[Kernel]:
        p = self.params
        return central.monomial_kernels(BinaryExtension(d, p.degree, chooser), p.alpha)
