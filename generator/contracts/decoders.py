"""The contracts of erasure codes, of Berlekamp-Massey and of root finding."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ..algebra.binary_field import BinaryField
from ..algebra.odd_field import OddField


@dataclass(frozen=True)
class CombinationFactors:
    """The kernel (factors, elements, count) makes `size` bytes of factor from each element."""

    field: BinaryField
    size: int

    @property
    def sentence(self) -> str:
        return f"a factor of {self.size} bytes for each of `count` elements of {self.field}."


@dataclass(frozen=True)
class BlockCombination:
    """The kernel (memory, outs, ins, factors, columns, groups) makes `rows` blocks from others.

    `outs` and `ins` have each block's offset in `memory`, in 8 bytes. A block is `groups` times
    `group` bytes. The factors lie column by column, as the kernel named `preparation` makes them.
    `columns` is a multiple of `together`.
    """

    field: BinaryField
    rows: int
    together: int
    group: int
    preparation: str

    @property
    def sentence(self) -> str:
        return (
            f"block outs[i] = the sum of factors[j][i] * block ins[j], for i < {self.rows} and "
            f"j < columns, in {self.field}."
        )


@dataclass(frozen=True)
class MatrixTimesBlocks:
    """The kernel (memory, offsets, matrix, work, len) is P_combine, behind a plain driver.

    It takes `band` rows at a time, and with more rows a *stretch* of each block at a time. That is
    `stretch` bytes, doubled for each of `few_columns` that the matrix has fewer columns than.
    Blocks shorter than a `group` are copied to the start of the work space. After that come the
    factors of a band, and its entries.
    """

    function: ClassVar = "combine"
    field: BinaryField
    band: int
    group: int
    factor_size: int
    stretch: int
    few_columns: tuple[int, ...]

    @property
    def sentence(self) -> str:
        return f"block out[i] = the sum of matrix[i][j] * block in[j], in {self.field}."


@dataclass(frozen=True)
class MatrixInverse:
    """The kernel (matrix, work, n) is P_invert_matrix, behind a plain driver."""

    function: ClassVar = "invert_matrix"
    field: BinaryField | OddField

    @property
    def sentence(self) -> str:
        return (
            f"the start of work = 1 / matrix, of order n over {self.field}. It gives 0, or -1 if "
            "the matrix is singular."
        )


@dataclass(frozen=True)
class MaskedExchange:
    """The kernel (saved, kept, offered, mask, len) takes a multiple of `group` bytes of each.

    The mask is all ones or all zeros, and the arrays do not overlap.
    """

    field: BinaryField | OddField
    group: int

    @property
    def sentence(self) -> str:
        return (
            f"saved = kept, and then kept = mask ? offered : kept, in groups of {self.group} bytes."
        )


@dataclass(frozen=True)
class ShortestRecurrence:
    """The kernel (connection, sequence, work, degree) is P_berlekamp_massey, behind a plain driver.

    The work space has the SCALARS, then C and the saved B with `degree` + `block` elements each,
    the sequence backwards with 2 `degree` + `block`, and 3 `degree` + `block` + 1 in which B moves.
    """

    function: ClassVar = "berlekamp_massey"
    SCALARS: ClassVar = ("zero", "one", "b", "d", "factor")
    field: BinaryField | OddField
    block: int

    @property
    def sentence(self) -> str:
        return (
            f"the connection polynomial of 2 `degree` terms of {self.field}. It gives its length, "
            "or zeros and -1 if that is past the degree."
        )


@dataclass(frozen=True)
class EncodingOrder:
    """The kernel (a, b, wanted) orders two elements. `wanted` is all ones or 0."""

    field: BinaryField | OddField

    @property
    def sentence(self) -> str:
        return f"swaps a and b if a has the greater encoding and it is wanted, over {self.field}."


RootStepName = Literal[
    "is_zero",
    "monic",
    "common_factor",
    "conjugate",
    "square",
    "times_linear",
    "narrow",
    "isolate",
    "deflate",
]


@dataclass(frozen=True)
class RootStep:
    """The kernel is one step of `AllRoots`. The proof's root_reference.py gives its arguments.

    The modulus F is X^degree less the polynomial `tail`. Row i of `rows` has coefficient i of each
    of the `tests` polynomials modulo F. `terms` start a sequence that has F as a recurrence.
    """

    name: RootStepName
    field: BinaryField | OddField
    tests: int

    @property
    def sentence(self) -> str:
        rule = {
            "is_zero": "1 if the `count` elements of a are all 0, else 0",
            "monic": "f times a power of X gets the full degree, and X^degree - tail is that made "
            "monic. The result is 1 if f is 0, else 0",
            "common_factor": "f = gcd(f, h) times an element and a power of X, of the same degree",
            "conjugate": "adds basis[j] power to polynomial j of `rows`, then squares the basis, "
            "and `power` modulo X^degree - tail",
            "square": "squares the `width` polynomials of `rows`, modulo X^degree - tail",
            "times_linear": "multiplies polynomial j of `rows` by X + shifts[j], modulo X^degree "
            "- tail",
            "narrow": "drops from `terms` the roots at which the test is 0, unless that is all",
            "isolate": "root = a root of the sequence `terms`, or 0 if it has none. The result is "
            "1, or 0 if the tests in `rows` leave several",
            "deflate": "takes a root out of `terms` and X^degree - tail, and reduces `rows` again",
        }[self.name]
        return f"{rule}, over {self.field}."


@dataclass(frozen=True)
class AllRoots:
    """The kernel (roots, f, work, degree) is P_roots_of_degree, behind a plain driver.

    An odd field tests whether X + c is a square, for each c whose encoding is in `shifts`.
    """

    function: ClassVar = "roots_of_degree"
    ZERO_POLYNOMIAL: ClassVar = -4
    NOT_SEPARATED: ClassVar = -12
    name: ClassVar = "find"

    field: BinaryField | OddField
    shifts: tuple[bytes, ...]

    @property
    def tests(self) -> int:
        return len(self.shifts) or self.field.degree

    @property
    def sentence(self) -> str:
        return (
            "the number of distinct roots of f, or an error. It writes them, rising by their "
            f"encodings, and then zeros up to `degree` elements, over {self.field}."
        )
