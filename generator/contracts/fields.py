"""The contracts of operations on elements, and of the steps that they are made of."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from ..algebra.binary_field import BinaryField
from ..algebra.odd_field import OddField

FieldOperationName = Literal[
    "from_bytes",
    "to_bytes",
    "from_uint",
    "add",
    "sub",
    "neg",
    "mul",
    "sqr",
    "inv",
    "sqrt",
    "pow",
    "gamma",
    "equal",
    "mul_wide",
    "reduce",
    "select",
    "cswap",
    "mul_many",
    "dot",
    "add_many",
    "sub_many",
    "scale_add",
    "inv_many",
    "from_bytes_many",
    "to_bytes_many",
    "replace_zeros",
]

FIELD_OPERATIONS: dict[FieldOperationName, str] = {
    "from_bytes": "r = the element that `in` encodes, or 0 and the result -1",
    "to_bytes": "out = the encoding of a",
    "from_uint": "r = value modulo the characteristic",
    "add": "r = a + b",
    "sub": "r = a - b",
    "neg": "r = -a",
    "mul": "r = a * b",
    "sqr": "r = a^2",
    "inv": "r = 1 / a, or 0 if a is 0",
    "pow": "r = a^exponent, with 0^0 = 1",
    "equal": "1 if a = b, else 0",
    "sqrt": "r = a square root of a, or 0 and a negative result if there is none",
    "gamma": "r = a^(p^(2^k))",
    "mul_wide": "r = a * b, not reduced",
    "reduce": "r = the element that the unreduced product a stands for",
    "select": "r = bit ? b : a",
    "cswap": "swaps a and b unless bit is 0",
    "mul_many": "r[i] = a[i] * b[i] for i < count",
    "dot": "r = the sum of a[i] * b[i] for i < count",
    "add_many": "r[i] = a[i] + b[i] for i < count",
    "sub_many": "r[i] = a[i] - b[i] for i < count",
    "scale_add": "r[i] += c * a[i] for i < count",
    "inv_many": "r[i] = 1 / a[i], or 0 if a[i] is 0, for i < count",
    "from_bytes_many": "r[i] = the element of encoding i, or 0 and the result -1, for i < count",
    "to_bytes_many": "out = the encodings of a[i] for i < count",
    "replace_zeros": "r[i] = filler if a[i] is 0, else b[i], for i < count",
}


@dataclass(frozen=True)
class DigitLayout:
    """This is how a target holds the coefficients of an element, if the prime is large.

    Digit k of coefficient i is the `digit_bytes` at the offset i `stride` + k `digit_stride`, and
    all other bytes are zero. The sum of digit k times base^k is the coefficient times `radix`,
    modulo p. Without `limits`, digits are below the base and that sum is below p. With them, each
    digit lies from the first limit to the second, and the rows of `basis` generate the digits that
    stand for 0.

    The proofs show that `from_bytes` gives this layout, and that every other function keeps it.
    """

    count: int
    digit_bytes: int
    stride: int
    digit_stride: int
    base: int
    radix: int
    limits: tuple[int, int] | None = None
    basis: tuple[tuple[int, ...], ...] = ()
    in_tower: bool = False  # whether the coefficients are the coordinates of the spec's tower


@dataclass(frozen=True)
class PartLayout:
    """An element of a tower is `count` rows of coefficients, `stride` bytes apart, for p < 2^15.

    `basis` has the element of the flat field that each coefficient stands for. As with a
    `DigitLayout`, the proofs show that `from_bytes` gives this and that the others keep it. In
    characteristic 2 a row may be scaled, and its bits are found from `from_bytes`.
    """

    count: int
    stride: int
    basis: tuple[int, ...]


@dataclass(frozen=True)
class FieldOperation:
    """The kernel does what the public function of this name does, and takes its arguments.

    For a large prime, `from_bytes` has the `layout` that all kernels of its target share.
    For a small one it has `parts`, if an element is not the flat field's coefficients.
    """

    operation: FieldOperationName
    field: BinaryField | OddField
    layout: DigitLayout | None = None
    parts: PartLayout | None = None

    @property
    def sentence(self) -> str:
        return f"{FIELD_OPERATIONS[self.operation]}, in {self.field}."


HelperName = Literal[
    "is_zero",
    "is_square",
    "sgn0",
    "mul_uint",
    "add_wide",
    "from_bytes_be",
    "to_bytes_be",
    "from_bytes_mod",
    "from_bytes_mod_be",
]

HELPER_OPERATIONS: dict[HelperName, str] = {
    "is_zero": "1 if a = 0, else 0",
    "is_square": "1 if a is a square, else 0",
    "sgn0": "the low bit of the first nonzero coefficient of a",
    "mul_uint": "r = a * value, for the low 32 bits of the value",
    "add_wide": "r = the unreduced sum a + b",
    "from_bytes_be": "from_bytes of `in` with its bytes reversed",
    "to_bytes_be": "out = the encoding of a, with its bytes reversed",
    "from_bytes_mod": "r = the little-endian bytes of `in`, reduced, for any length",
    "from_bytes_mod_be": "r = the big-endian bytes of `in`, reduced, for any length",
}


@dataclass(frozen=True)
class HelperOperation:
    """The kernel does what the public function of this name does, and takes its arguments."""

    operation: HelperName
    field: BinaryField | OddField

    @property
    def sentence(self) -> str:
        return f"{HELPER_OPERATIONS[self.operation]}, in {self.field}."


@dataclass(frozen=True)
class ZeroBytes:
    """The kernel (a) tests `size` bytes."""

    size: int

    @property
    def sentence(self) -> str:
        return f"1 if the {self.size} bytes of a are all zero, else 0."


@dataclass(frozen=True)
class CoefficientOperation:
    """The kernel does that operation in GF(p), on single coefficients of an extension."""

    operation: Literal["mul", "sqr", "inv"]
    field: OddField

    @property
    def sentence(self) -> str:
        return f"{FIELD_OPERATIONS[self.operation]}, in GF(p)."


@dataclass(frozen=True)
class PreparedFactor:
    """The kernel (r, a) writes the `size` bytes that a `ProductSum` takes for the factor a."""

    field: OddField
    size: int

    name = "prepare_factor"

    @property
    def users(self) -> list["ProductSum"]:
        """The contracts of all the kernels that may take such a factor."""
        return [
            ProductSum(self.field, terms, prepared=chosen, prepared_size=self.size)
            for terms in (1, 2)
            for count in range(2 * terms)
            for chosen in combinations(range(2 * terms), count + 1)
        ]

    @property
    def sentence(self) -> str:
        return f"r = a as a prepared factor, in {self.field}."


@dataclass(frozen=True)
class ProductSum:
    """The kernel sums `terms` products of elements.

    With a `stride` it is (r, a, b), for two arrays. Without, each factor is an argument, and those
    whose numbers are in `prepared` are each a `PreparedFactor`.
    """

    field: OddField
    terms: int
    stride: int = 0
    prepared: tuple[int, ...] = ()
    prepared_size: int = 0

    @property
    def name(self) -> str:
        suffix = f"_prepared_{''.join(map(str, self.prepared))}" if self.prepared else ""
        return f"{'array_' if self.stride else ''}product_sum_{self.terms}{suffix}"

    @property
    def factors(self) -> list[tuple[int, int]]:
        """The input and the offset of each factor. Neighbours in this list are multiplied."""
        if self.stride:
            return [(side, i * self.stride) for i in range(self.terms) for side in (0, 1)]
        return [(i, 0) for i in range(2 * self.terms)]

    @property
    def sentence(self) -> str:
        if self.stride:
            return f"r = the sum of a[i] * b[i] for i < {self.terms}, in {self.field}."
        total = " + ".join(f"a{2 * i} * a{2 * i + 1}" for i in range(self.terms))
        form = f" Prepared: {', '.join(f'a{i}' for i in self.prepared)}." if self.prepared else ""
        return f"r = {total}, in {self.field}.{form}"


@dataclass(frozen=True)
class DivisionByCoefficient:
    """The kernel (r, a) divides a by an r that lies in GF(p). They do not overlap."""

    field: OddField

    @property
    def sentence(self) -> str:
        return f"r = a / r for an r in GF(p), or 0 if r is 0, in {self.field}."


@dataclass(frozen=True)
class InSubfield:
    """The kernel keeps `inner` in the subfield that the lowest part of a `PartLayout` holds."""

    field: BinaryField | OddField
    inner: "FieldOperation | FrobeniusPower | DivisionByCoefficient"

    @property
    def sentence(self) -> str:
        return self.inner.sentence


@dataclass(frozen=True)
class SubfieldOperation:
    """The kernel (r, a) works in the subfield that `basis` spans, on coordinates in that basis.

    The cofactor of a is the product of its two other conjugates over the subfield of index 3.
    """

    operation: Literal["inv", "cofactor"]
    field: OddField
    basis: tuple[int, ...]

    @property
    def sentence(self) -> str:
        rule = "1 / a, or 0 if a is 0" if self.operation == "inv" else "a's two other conjugates"
        return f"r = {rule}, in the subfield of degree {len(self.basis)} of {self.field}."


@dataclass(frozen=True)
class DigitDivision:
    """The kernel (r, a, count) divides coefficients of an AMNS by 2^32, `batch` at a time.

    Those of a take `stride` bytes, with signed digits of `digit_bytes` side by side.
    """

    digit_bytes: int
    stride: int
    batch: int

    @property
    def sentence(self) -> str:
        rule = f"r[i] = a[i] / 2^32 for i < count, from digits of {8 * self.digit_bytes} bits"
        return rule + (f"; {self.batch} divides count" if self.batch > 1 else "") + ", in GF(p)."


@dataclass(frozen=True)
class FrobeniusPower:
    """The kernel (r, a) applies the Frobenius map `times` times."""

    field: BinaryField | OddField
    times: int

    @property
    def sentence(self) -> str:
        return f"r = a^({self.field.characteristic}^{self.times}), in {self.field}."


@dataclass(frozen=True)
class BatchInversion:
    """The kernel (r, a, count) is P_inv_many, if `row` divides count. `rows` share an inversion."""

    field: BinaryField | OddField
    row: int
    rows: int

    @property
    def sentence(self) -> str:
        whole = f", a multiple of {self.row}" if self.row > 1 else ""
        return f"{FIELD_OPERATIONS['inv_many']}{whole}, in {self.field}."


@dataclass(frozen=True)
class WordProduct:
    """The kernel (r, a, b) multiplies two words, which it takes by value, without carries."""

    @property
    def sentence(self) -> str:
        return "r = the carry-less product of two 64-bit words"


@dataclass(frozen=True)
class PolynomialProduct:
    """The kernel (r, a, b) multiplies two polynomials over GF(2) that lie in memory."""

    words: int

    @property
    def sentence(self) -> str:
        return f"r = a * b in GF(2)[x], for factors of {self.words} words."
