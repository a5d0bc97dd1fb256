"""The table [matrix] adds a matrix times a vector, and linear systems, to a small prime field."""

from collections.abc import Sequence

from ...algorithms.matrices.rows import matrix_vector_kernel
from ...algorithms.matrices.solving import DigitSolver
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...fields.digits import OddDigitField, digit_field
from ...fields.digits.packing import canonical_kernel
from ...fields.digits.radix import from_digits_kernel, to_digits_kernel, word_digits
from ...interface import COUNT, CType, Function, reads, writes
from .feature import Feature

_STACK_WORK = 8192  # bytes; more is allocated
_ENCODINGS = (
    "Each array holds encodings of elements, back to back, and a lies row by row. It gives "
    "P_ERROR_ENCODING if one is not canonical. It may allocate."
)
_ROW, _COLUMN = "P_MATRIX_COLUMNS * P_ENCODED_BYTES", "P_MATRIX_ROWS * P_ENCODED_BYTES"
_MATRIX = reads("a", length=f"P_MATRIX_ROWS * {_ROW}")
_WORDS, _DIGITS = "count * 8", "count * P_WORD_DIGITS * P_ENCODED_BYTES"
_CONVERSIONS = (
    Function(
        "to_digits",
        CType.VOID,
        (writes("digits", length=_DIGITS), reads("words", length=_WORDS), COUNT),
        "Turns `count` little-endian words of 8 bytes into P_WORD_DIGITS encoded elements each: "
        "their digits in base p, lowest first. The two must not overlap.",
    ),
    Function(
        "from_digits",
        CType.INT,
        (writes("words", length=_WORDS), reads("digits", length=_DIGITS), COUNT),
        "The reverse. A digit of p or more, or a word of 2^64 or more, gives P_ERROR_ENCODING, "
        "and `words` is then meaningless.",
    ),
)


class MatrixFeature(Feature):
    name = "matrix"
    templates = "field/matrix"

    def is_wanted(self) -> bool:
        return self.params.matrix is not None

    @property
    def shape(self) -> tuple[int, int]:
        assert self.params.matrix is not None
        return self.params.matrix

    @property
    def is_square(self) -> bool:
        return self.shape[0] == self.shape[1]

    @property
    def word_digits(self) -> int:
        return word_digits(self.params.field.characteristic)

    def functions(self) -> Sequence[Function]:
        product = Function(
            "matrix_vector",
            CType.INT,
            (writes("r", length=_COLUMN), _MATRIX, reads("x", length=_ROW)),
            f"r = a x, for a of P_MATRIX_ROWS by P_MATRIX_COLUMNS. {_ENCODINGS} r may be x. On an "
            "error r is unchanged, and the time reveals only which error it was.",
        )
        solve = Function(
            "solve",
            CType.INT,
            (writes("x", length=_ROW), _MATRIX, reads("b", length=_COLUMN)),
            f"Finds the x with a x = b, or gives P_ERROR_SINGULAR if a has no inverse. "
            f"{_ENCODINGS} x may be b. On an error x is unchanged, and the time reveals only which "
            "error it was.",
        )
        return (product, solve, *_CONVERSIONS) if self.is_square else (product, *_CONVERSIONS)

    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        rows, columns = self.shape
        field = digit_field(self.params.field.characteristic, operations.field.target)
        assert isinstance(field, OddDigitField)
        solver, widened = DigitSolver(field, rows), field.size > self.params.encoded_bytes
        kernels = [
            canonical_kernel("is_canonical_system", field, rows * columns, columns),
            matrix_vector_kernel("row_products", field, rows, columns),
            to_digits_kernel(self.params.field.characteristic, self.params.encoded_bytes),
            from_digits_kernel(self.params.field.characteristic, self.params.encoded_bytes),
        ]
        elimination = solver.work_bytes if self.is_square else 0
        if self.is_square:
            kernels.append(solver.kernel("eliminate"))
        copies = (rows + 1) * columns if widened else 0
        work = elimination + (rows + copies) * field.size
        on_stack = work <= _STACK_WORK
        sizes = {"digit": field.size, "elimination": elimination}
        return Variant(
            kernels,
            drivers=["field/matrix/matrix.c.j2"],
            context={"matrix": sizes | {"widened": widened, "on_stack": on_stack}},
            driver_stack=512 + (work if on_stack else 0),
            runtime=[] if on_stack else ["work"],
        )
