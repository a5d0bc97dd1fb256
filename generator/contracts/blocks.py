"""The contracts of kernels on bitsliced blocks, the additive FFT among them, and of linear maps."""

from dataclasses import dataclass
from typing import Literal

from ..algebra.binary_field import BinaryField


@dataclass(frozen=True)
class BlockOperation:
    """The kernel works on blocks of `lanes` bitsliced elements.

    Its arguments are (r, a, b, count) for "mul", (x, factors, count) for "twist", and
    (r, c, x, a, count) for "scale_add".
    """

    operation: Literal["mul", "twist", "scale_add"]
    field: BinaryField
    lanes: int

    @property
    def sentence(self) -> str:
        rules = {
            "mul": "r[i] = a[i] * b[i]",
            "twist": "x[i] *= factors[i]",
            "scale_add": "r[i] = c[i] + x * a[i]",
        }
        return f"{rules[self.operation]} for `count` blocks."


@dataclass(frozen=True)
class BlocksFromElements:
    """The kernel (blocks, elements, count) transposes little-endian elements into blocks."""

    field: BinaryField
    lanes: int
    element_bytes: int

    @property
    def sentence(self) -> str:
        return f"`count` blocks from {self.lanes} elements of {self.element_bytes} bytes each."


@dataclass(frozen=True)
class ElementsFromBlocks:
    """The kernel (elements, blocks, count) transposes blocks into little-endian elements."""

    field: BinaryField
    lanes: int
    element_bytes: int

    @property
    def sentence(self) -> str:
        return f"{self.lanes} elements of {self.element_bytes} bytes from each of `count` blocks."


@dataclass(frozen=True)
class BlockFFT:
    """The kernel (values, coefficients) evaluates a polynomial of `length` coefficients.

    Binary digit p of a coefficient's place is digit `coefficient_digits[p]` of its index. Digit p
    of a value's place stands for the element `basis[p]`.
    """

    field: BinaryField
    lanes: int
    length: int
    coefficient_digits: tuple[int, ...]
    basis: tuple[int, ...]

    @property
    def sentence(self) -> str:
        return (
            f"the values at {1 << len(self.basis)} points of a polynomial of {self.length} "
            "coefficients, which it destroys."
        )


@dataclass(frozen=True)
class ElementFFT:
    """The kernel (values, terms, work) evaluates a polynomial of `length` terms everywhere."""

    field: BinaryField
    length: int

    @property
    def sentence(self) -> str:
        return "a polynomial's values at every point."


@dataclass(frozen=True)
class PowerSums:
    """The kernel (terms, values, work) computes `length` power sums: the transposed ElementFFT."""

    field: BinaryField
    length: int

    @property
    def sentence(self) -> str:
        return "terms[j] = the sum of values[i] * i^j."


@dataclass(frozen=True)
class GoppaSyndrome:
    """The kernel (sums, bits, weights, work) computes 2t power sums of the set bits' weights."""

    field: BinaryField
    lanes: int
    t: int

    @property
    def sentence(self) -> str:
        return (
            f"sums[i] = the sum of x^i * weights[x] over the set bits, for i < {2 * self.t}. "
            "It clears `bits` and `work`."
        )


@dataclass(frozen=True)
class BlockMatrixProduct:
    """The kernel (out, in, len) applies the spec's matrix over GF(2) to blocks of len bytes."""

    rows: int
    columns: int

    @property
    def sentence(self) -> str:
        return (
            f"each of {self.rows} blocks of out = "
            f"the XOR of some of the {self.columns} blocks of in."
        )
