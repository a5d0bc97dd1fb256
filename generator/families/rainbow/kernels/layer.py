"""A layer has one equation for each of its oils, and no product of two of them.

So once the variables before the oils are known, it is a linear system. Variables count from 1, and
x_0 = 1.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ....algebra.digit_format import DigitFormat
from ....fields.digits import DigitField
from ....ir import Builder, Index, Kernel, Pointer

X_SLACK = 16  # bytes after the variables that a kernel may read and ignore


@dataclass(frozen=True)
class Layer(ABC):
    format: DigitFormat
    number: int
    known: int
    oil: int
    n: int  # variables and equations of the whole central map
    m: int

    @property
    def first_equation(self) -> int:
        return self.known - (self.n - self.m)

    @property
    @abstractmethod
    def coefficients(self) -> int:
        """Returns how many digits the layer has in the secret key."""

    @property
    def key_bytes(self) -> int:
        return self.coefficients * self.format.size

    @property
    @abstractmethod
    def system_bytes(self) -> int:
        """Returns the bytes of the matrix and of the work space after it."""

    def cell(self, i: Index | int, j: Index | int, equation: Index | int) -> Index | int:
        """Returns the offset of the coefficient of x_i x_j in the form of the central map."""
        pair = i * (self.n + 1) + j
        return (pair * self.m + equation + self.first_equation) * self.format.size

    def system_kernel(self, field: DigitField) -> Kernel:
        k = Builder(
            f"layer_{self.number}_system",
            f"the system a oils = b of {self.oil} equations, given x_0 to x_{self.known} and their "
            "values y",
            layout=f"{field.layout} Work space follows the matrix in a.",
        )
        a, b = k.output("a", self.system_bytes), k.output("b", self.oil * field.size)
        x = k.input("x", (self.known + 1) * field.size + X_SLACK)
        y, key = k.input("y", self.oil * field.size), k.input("key", self.key_bytes)
        self._system(k, field, a, b, x, y, key)
        return k.finish()

    def form_kernel(self, field: DigitField) -> Kernel:
        k = Builder(
            f"layer_{self.number}_form",
            "copies a layer's coefficients to their places in the central map",
            layout="Entry [i][j][e] of the form is the coefficient of x_i x_j in equation e.",
        )
        form = k.inout("form", (self.n + 1) ** 2 * self.m * field.size)
        self._place(k, form, k.input("key", self.key_bytes))
        return k.finish()

    @abstractmethod
    def _system(
        self,
        k: Builder,
        field: DigitField,
        a: Pointer,
        b: Pointer,
        x: Pointer,
        y: Pointer,
        key: Pointer,
    ) -> None: ...

    @abstractmethod
    def _place(self, k: Builder, form: Pointer, key: Pointer) -> None: ...
