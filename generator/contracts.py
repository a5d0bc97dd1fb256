"""A contract is what a kernel promises, as data.

A builder takes a contract in place of a sentence. The kernel's head prints the contract's
`sentence`, and `verify` chooses its proof by the contract's type. A contract only says which
statement to prove: `verify` takes the field, the lengths and the matrix from the spec, and fails a
kernel whose contract names others. Each docstring gives the arguments that the proof passes.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, Literal

from .algebra.binary_field import BinaryField
from .algebra.formula import Plan
from .algebra.odd_field import OddField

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
class DivisionPlan:
    """This is how division steps work on a number of `size` bytes. `verify` checks it.

    Each of the `rounds` has `runs` runs of `run_steps` steps, on the low `window` bits of f and g.
    With a `factor` they find factor / a, and without one the Legendre symbol.

    The work space starts with the WORDS. Limb j of f, g and the cofactors d and e, if there are
    any, are the next words after j `limb_size` more bytes. Only the top limbs are signed.

    | Word | Holds |
    |---|---|
    | counter | -1/2 - delta |
    | half_f, g | (f - 1) / 2 and g, if both f and g are cut to a signed number of `window` bits |
    | u, v, q, r | the round's matrix, by rows, times 2^LIMB_BITS |
    | rises, halvings | XORs over the steps, of x & ~y and of y, where a step takes x to y |
    | last_f | the last y. Both x and y are the complement of (f - 1) / 2, for the run's own f |
    | top_of_f | a word with the sign of f before the round |
    | flips | 1 if the symbol has changed its sign, else 0 |
    """

    LIMB_BITS: ClassVar = 30
    WORDS: ClassVar = (
        *("counter", "half_f", "g", "u", "v", "q", "r"),
        *("rises", "halvings", "last_f", "top_of_f", "flips"),
    )

    size: int
    run_steps: int
    runs: int
    rounds: int
    window: int
    limbs: int
    factor: int

    @property
    def round_steps(self) -> int:
        return self.runs * self.run_steps

    @property
    def lanes(self) -> int:
        return 4 if self.factor else 2

    @property
    def limb_size(self) -> int:
        return 8 * self.lanes

    @property
    def limbs_offset(self) -> int:
        return 8 * len(self.WORDS)

    @property
    def work_size(self) -> int:
        return self.limbs_offset + self.limbs * self.limb_size


DivisionPartName = Literal["start", "steps", "apply", "tally", "finish"]


@dataclass(frozen=True)
class DivisionPart:
    """The kernel (work) is one part of the plan. "start" also takes a, and "finish" takes r."""

    part: DivisionPartName
    field: OddField
    plan: DivisionPlan

    @property
    def sentence(self) -> str:
        return {
            "start": "The state before the first division step, with f = p and g = a.",
            "steps": f"The matrix of the next {self.plan.round_steps} division steps.",
            "apply": "Multiplies the long numbers by the matrix of a round of division steps.",
            "tally": "Notes whether a round of division steps has changed the Jacobi symbol.",
            "finish": "r = the inverse that the division steps have found, fully reduced.",
        }[self.part]


@dataclass(frozen=True)
class NumberInverse:
    """The kernel (r, a) gives the plan's factor over a, on numbers below the characteristic."""

    field: OddField
    plan: DivisionPlan

    @property
    def sentence(self) -> str:
        dividend = "1" if self.plan.factor == 1 else "the square of the radix"
        return f"r = {dividend} / a modulo p, or 0 if a is 0, for numbers below p."


@dataclass(frozen=True)
class LegendreSymbol:
    """The kernel (a) takes a number below the characteristic."""

    field: OddField
    plan: DivisionPlan

    @property
    def sentence(self) -> str:
        return "1 if a is a square modulo p, else 0, for a number below p."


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


# An array of P_elem, one P_elem for every lane, or the values of a `HeldForm` back to back.
MemoryLayout = Literal["plain", "repeated", "saved"]


@dataclass(frozen=True)
class HeldForm:
    """This is how `width` elements lie in the `size` bytes of some values.

    Byte i is byte sources[i] of an array of P_elem, or zero for -1. With `limb_bits`, word
    j `width` + i is instead limb j of a number that equals, modulo p, the one in element i.
    """

    width: int
    size: int
    sources: tuple[int, ...] = ()
    limb_bits: int = 0


@dataclass(frozen=True)
class FormulaFunction:
    """The kernel computes the spec's formula of this name.

    For "one" it takes (out, in). For "many" it takes (out, in, count), and for "blocks" too, but
    then leaves out the last count % `width` instances. The other fields only guide the proof:
    in straight code, the values that are marked i hold step i of `plan`.
    """

    field: BinaryField | OddField
    name: str
    extent: Literal["one", "blocks", "many"]
    plan: Plan | None = None
    held: HeldForm | None = None
    is_straight: bool = False

    @property
    def width(self) -> int:
        """The instances that run side by side."""
        return self.held.width if self.held else 1

    @property
    def sentence(self) -> str:
        is_partial = self.extent == "blocks" and self.width > 1
        blocks = f"each whole block of {self.width} among " if is_partial else ""
        instances = "" if self.extent == "one" else f" for {blocks}`count` instances"
        return f"out = the formula {self.name} of in{instances}, in {self.field}."


@dataclass(frozen=True)
class FormulaStep:
    """The kernel (r, a, ...) is straight code that gives r as `plan` says, in each lane."""

    field: BinaryField | OddField
    plan: Plan
    held: HeldForm
    read: MemoryLayout
    written: MemoryLayout

    @property
    def sentence(self) -> str:
        step = next((step for step in self.plan.steps if step.operands), None)
        if step is None:
            rule = f"a, moved from the {self.read} layout to the {self.written} one"
        elif step.op == "products":
            rule = " + ".join(f"{'abcd'[a]} * {'abcd'[b]}" for a, b in step.pairs)
        else:
            signed = " ".join(f"{'-' if c < 0 else '+'} {'abcd'[a]}" for c, a in step.terms)
            rule = signed.removeprefix("+ ")
        lanes = f" in each of {self.held.width} lanes" if self.held.width > 1 else ""
        return f"r = {rule}{lanes}, in {self.field}."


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


@dataclass(frozen=True)
class NttScaling:
    """The kernel (r, c, a, count) multiplies a multiple of `group` items by the item c.

    An *item* of an NTT is a coefficient, or with `is_whole` an element. r may be a, or hold c.
    """

    field: BinaryField | OddField
    is_whole: bool
    group: int

    @property
    def sentence(self) -> str:
        items = "elements" if self.is_whole else "coefficients"
        return f"r[i] = c * a[i] for `count` {items}, a multiple of {self.group}, in {self.field}."


def _butterfly_rule(inverse: bool, twisted: bool = True) -> str:
    halves = "for the halves u and v of each block"
    if not twisted:
        return f"(u, v) = (u + v, u - v) {halves}"
    rule = "(u + v, z (u - v))" if inverse else "(u + z v, u - z v)"
    return f"(u, v) = {rule} {halves}, with its twiddle z"


@dataclass(frozen=True)
class NttLevel:
    """The kernel (a, twiddles, blocks, half) does the butterflies of blocks of 2 `half` elements.

    A half must be a multiple of `group` items. Unless it is `twisted`, every twiddle counts as 1.
    """

    field: BinaryField | OddField
    is_whole: bool
    group: int
    inverse: bool
    twisted: bool

    @property
    def sentence(self) -> str:
        return f"{_butterfly_rule(self.inverse, self.twisted)}, in {self.field}."


@dataclass(frozen=True)
class NttTiles:
    """The kernel (a, twiddles, blocks) does the same for one `half`, on shuffled coefficients.

    It takes len(`before`) of them at a time. Place i of those has coefficient before[i] at first,
    and after[i] in the end.
    """

    field: BinaryField | OddField
    half: int
    inverse: bool
    before: tuple[int, ...]
    after: tuple[int, ...]

    @property
    def sentence(self) -> str:
        return f"{_butterfly_rule(self.inverse)}, for halves of {self.half}, in {self.field}."


@dataclass(frozen=True)
class NttPass:
    """The kernel (a, twiddles, blocks, eighth) does three levels, on blocks of 8 `eighth` elements.

    It multiplies eighth j of block b by twiddle b + (j - 1) `pitch`, unless j or the pitch is 0.
    Then it transforms the 8 eighths with `root`, whose order is 8. The `inverse` is the transpose.
    An eighth is a multiple of `group` coefficients. If the pass `is_last`, it is one element and
    is not passed, and the blocks are a multiple of `group`.
    """

    field: BinaryField | OddField
    root: int
    group: int
    inverse: bool
    pitch: int
    is_last: bool

    @property
    def sentence(self) -> str:
        steps = [f"their transform by the root {self.root}"]
        if self.pitch:
            steps.insert(self.inverse, "the products by their twiddles")
        return f"For the eighths of each block, {' and then '.join(steps)}, in {self.field}."


@dataclass(frozen=True)
class Ntt:
    """The kernel (a, log_size) is P_ntt, or with `inverse` P_inverse_ntt."""

    field: BinaryField | OddField
    most_levels: int
    generator: int
    inverse: bool
    is_whole: bool  # as in the contracts of the kernels that it calls

    @property
    def sentence(self) -> str:
        sides = ["coefficients", "values at the roots of unity, in bit-reversed order"]
        first, second = reversed(sides) if self.inverse else sides
        return (
            f"a = a polynomial's {second}, from its {first}, for a log_size up to "
            f"{self.most_levels}, in {self.field}."
        )
